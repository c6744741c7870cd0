from uuid import UUID

from django.db import transaction

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Forbidden, Invalid
from accounts.rules import Perm
from memory.notes.actions.drafts import tidy_reason
from memory.notes.actions.lineage import Stale, close_review_requests, current_version, lock_notes
from memory.notes.models import ReviewRequest
from memory.notes.rules import Seen


def flag_note(actor: Actor, note_id: UUID, reason: str) -> ReviewRequest:
    """Flag for review: a person asks the reviewers to look at a note."""
    if actor.is_agent:
        raise Forbidden("Only a person can flag a note.")
    return request_review(actor, note_id, ReviewRequest.Kind.FLAGGED, reason=reason)


@transaction.atomic
def request_review(
    actor: Actor, note_id: UUID, kind: ReviewRequest.Kind, *, reason: str = ""
) -> ReviewRequest:
    """Put a note in Needs you, leaving its status alone. Asking again for the same reason adds nothing."""
    actor.require(Perm.REPORT)
    lock_notes(actor.team)
    version = current_version(actor, note_id)
    reason = tidy_reason(reason)
    if kind == ReviewRequest.Kind.FLAGGED and not reason:
        raise Invalid.field("reason", "Say why the note needs another look.")
    request, created = ReviewRequest.objects.get_or_create(
        team=actor.team,
        note_id=version.note_id,
        kind=kind,
        reason=reason,
        resolved_at=None,
        defaults=actor.attribution(),
    )
    if created:
        audit.record(actor, "note.review_requested", version, reason=reason, details={"kind": kind})
    return request


@transaction.atomic
def mark_reviewed(actor: Actor, note_id: UUID, seen: Seen) -> None:
    """Take a note out of Needs you, as it stands."""
    actor.require(Perm.REVIEW)
    lock_notes(actor.team)
    version = current_version(actor, note_id)
    if version.seen != seen:
        raise Stale(seen, version)
    close_review_requests(actor, [version.note_id])
    audit.record(actor, "note.reviewed", version)
