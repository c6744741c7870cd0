"""What a client that keeps a copy of the Active notes must add and drop. The audit log is the feed."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet, UUIDField
from django.db.models.functions import Cast

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from accounts.models import AuditEntry
from memory.incidents.models import Alert
from memory.notes.models import Evidence, Note, NoteVersion
from memory.notes.rules import Status

_PRIVACY = ("incident.made_private", "incident.made_public")
_LINKS = ("incident.alert_linked", "incident.alert_unlinked")


@dataclass(frozen=True)
class Changes:
    active: QuerySet[NoteVersion]
    withdrawn: list[UUID]
    cursor: UUID


def changes_since(actor: Actor, cursor: str | None) -> Changes:
    """With no cursor, every Active note. A change may be reported twice, but is never missed."""
    log = AuditEntry.objects.filter(team=actor.team)
    # Read before the notes are, so that whatever commits in between comes again next time.
    head = log.order_by("-number").values_list("pk", flat=True)[0]
    active = NoteVersion.objects.visible_to(actor).active().order_by("created_at")
    if not cursor:
        return Changes(active, [], head)
    try:
        since = log.filter(number__gt=log.find(pk=cursor).number)
    except NotFound:
        raise Invalid.field(
            "since", "This is not one of the team's cursors. Start again without one."
        ) from None
    touched = _touched_notes(since)
    # A note that was never Active is in nobody's copy, and an agent must not learn of it.
    once_active = NoteVersion.history.filter(note__in=touched, status=Status.ACTIVE)
    gone = once_active.exclude(note__in=active.filter(note__in=touched).values("note"))
    withdrawn = sorted(set(gone.values_list("note", flat=True)))
    redacted = since.filter(action="text.redacted").exists()
    return Changes(active if redacted else active.filter(note__in=touched), withdrawn, head)


def _touched_notes(entries: QuerySet[AuditEntry]) -> set[UUID]:
    def targets(**lookup: object) -> QuerySet[AuditEntry, Any]:
        return entries.filter(**lookup).annotate(target=Cast("target_id", UUIDField())).values("target")

    incidents = targets(action__in=_PRIVACY)
    relinked = [
        details["alert"] for details in entries.filter(action__in=_LINKS).values_list("details", flat=True)
    ]
    alerts = Alert.objects.filter(Q(incidents__in=incidents) | Q(pk__in=relinked))
    sources = (Q(incident__in=incidents), Q(alert__in=alerts))
    found = [
        NoteVersion.objects.filter(pk__in=targets(target_type="notes.noteversion")).values_list("note"),
        Note.objects.filter(pk__in=targets(target_type="notes.note")).values_list("pk"),
        *(
            model.objects.filter(source).values_list("note")
            for model in (NoteVersion, Evidence)
            for source in sources
        ),
    ]
    return {note_id for rows in found for (note_id,) in rows}
