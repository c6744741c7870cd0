from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Conflict, NotFound, Refusal
from accounts.rules import Perm
from memory.notes.actions.drafts import tidy_reason
from memory.notes.actions.lineage import close_review_requests, lock_notes, set_status, status_after
from memory.notes.models import NoteVersion, ReviewRequest
from memory.notes.rules import STATUS_ACTIONS, Action, Seen, Status


@dataclass
class Outcome:
    changed: list[NoteVersion] = field(default_factory=list)
    skipped: dict[UUID, Refusal] = field(default_factory=dict)


def change_status(
    actor: Actor, note_id: UUID, action: Action, seen: Seen, *, reason: str = ""
) -> NoteVersion:
    """Activate, deprecate, quarantine or reactivate a note, if it is still as the caller saw it."""
    outcome = change_statuses(actor, action, {note_id: seen}, reason=reason)
    if outcome.skipped:
        raise outcome.skipped[note_id]
    return outcome.changed[0]


@transaction.atomic
def change_statuses(actor: Actor, action: Action, seen: Mapping[UUID, Seen], *, reason: str = "") -> Outcome:
    """Apply one action to many notes, skipping each that does not allow it."""
    if action not in STATUS_ACTIONS:
        raise ValueError(f"'{action}' is not a change of status.")
    actor.require(Perm.REVIEW)
    reason = tidy_reason(reason)
    lock_notes(actor.team)
    current = {
        version.note_id: version
        for version in NoteVersion.objects.visible_to(actor).current().filter(note__in=list(seen))
    }
    outcome = Outcome()
    by_status: dict[Status, list[NoteVersion]] = defaultdict(list)
    for note_id, as_seen in seen.items():
        try:
            if note_id not in current:
                raise NotFound
            by_status[status_after(actor, current[note_id], action, as_seen)].append(current[note_id])
        except (Conflict, NotFound) as refusal:
            outcome.skipped[note_id] = refusal
    for status, versions in by_status.items():
        set_status(actor, versions, status, reason)
        outcome.changed += versions
    close_review_requests(actor, [version.note_id for version in outcome.changed])
    if actor.is_automatic and action == Action.QUARANTINE:
        kind = ReviewRequest.Kind.QUARANTINED
        ReviewRequest.objects.bulk_create(
            ReviewRequest(
                team=actor.team, note_id=version.note_id, kind=kind, reason=reason, **actor.attribution()
            )
            for version in outcome.changed
        )
    audit.record_many(
        actor, [audit.Change(f"note.{action}d", version, reason) for version in outcome.changed]
    )
    return outcome
