"""The investigations of an alert or incident, with the Start button, on that subject's page."""

from collections.abc import Iterator

from django.db.models import Q

from accounts.actors import Actor
from accounts.admin import Panel
from accounts.rules import Perm
from investigations.pipeline.models import Investigation
from memory.incidents.models import Alert, Incident, Subject

SHOWN = 20


def for_alert(actor: Actor, alert: Alert) -> Iterator[Panel]:
    yield _panel(actor, alert, "alert", Q(alert=alert))


def for_incident(actor: Actor, incident: Incident) -> Iterator[Panel]:
    yield _panel(actor, incident, "incident", Q(incident=incident) | Q(alert__in=incident.alerts.all()))


def _panel(actor: Actor, subject: Subject, kind: str, about: Q) -> Panel:
    context = {
        "investigations": Investigation.objects.visible_to(actor).filter(about).listed()[:SHOWN],
        "kind": kind,
        "subject": subject,
        "can_start": actor.can(Perm.REPORT),
    }
    return Panel("pipeline/subject_panel.html", context, order=10)
