"""Everything that has happened to a note, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from accounts.actors import Actor
from accounts.discovery import discover
from memory.notes.models import Note, NoteVersion
from memory.notes.rules import Origin, Status
from memory.runs.models import Run

_FIRST_WORDS = {Origin.AI: "Proposed", Origin.IMPORT: "Imported", Origin.MANUAL: "Proposed"}


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: str
    text: str
    actor: str = ""
    reason: str = ""
    run_id: UUID | None = None
    version: int | None = None
    status: str | None = None


def timeline(actor: Actor, note: Note) -> list[Event]:
    """Newest first. An entry that a now private run led to stays, without the run or its reason."""
    events = [*_changes(note), *_review_requests(note)]
    for provide in discover("panels", "note_events"):
        events.extend(provide(actor, note))
    named = Run.objects.filter(pk__in={event.run_id for event in events if event.run_id})
    public = set(named.public().values_list("pk", flat=True))
    shown = (
        replace(event, run_id=None, reason="") if event.run_id and event.run_id not in public else event
        for event in events
    )
    return sorted(shown, key=lambda event: event.at)[::-1]


def _changes(note: Note) -> Iterator[Event]:
    origins = dict(note.versions.values_list("number", "origin"))
    rows = NoteVersion.history.filter(note=note).select_related("actor_user", "actor_agent")
    previous = None
    for row in rows.exclude(status=Status.SUPERSEDED).order_by("history_id"):
        if row.history_type != "+":
            reactivated = previous == Status.QUARANTINED
            kind = (
                row.status if row.status != Status.ACTIVE else "reactivated" if reactivated else "activated"
            )
            text = kind.capitalize()
        elif row.number == 1:
            kind, text = "proposed", _FIRST_WORDS[Origin(origins[1])]
        else:
            kind = "edited" if origins[row.number] == Origin.MANUAL else "replaced"
            text = f"{kind.capitalize()}: version {row.number}"
        reason = row.history_change_reason or ""
        yield Event(
            row.history_date, kind, text, row.actor_name, reason, row.actor_run_id, row.number, row.status
        )
        previous = row.status


def _review_requests(note: Note) -> Iterator[Event]:
    requests = note.review_requests.select_related("actor_user", "actor_agent")
    kinds = requests.model.Kind
    # These two come with a change of status or version, which is already an entry.
    for request in requests.exclude(kind__in=[kinds.REPLACED, kinds.QUARANTINED]):
        text = request.get_kind_display()
        yield Event(
            request.created_at, request.kind, text, request.actor_name, request.reason, request.actor_run_id
        )
