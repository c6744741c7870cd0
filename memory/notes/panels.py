from collections.abc import Iterator

from accounts.actors import Actor
from accounts.admin import Panel
from memory.incidents.models import Incident
from memory.notes.models import NoteVersion

_SHOWN = 50


def for_incident(actor: Actor, incident: Incident) -> Iterator[Panel]:
    sourced = NoteVersion.objects.filter(incident=incident).values("note")
    versions = NoteVersion.objects.visible_to(actor).current().filter(note__in=sourced)
    context = {"incident": incident, "versions": versions.order_by("-created_at")[:_SHOWN]}
    yield Panel("notes/from_incident.html", context, order=10)
