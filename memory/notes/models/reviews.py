from typing import Self

from django.db import models

from accounts.actors import Actor
from accounts.models import Attributed, TeamOwned, TeamQuerySet
from memory.notes.models.notes import Note, is_shown


class ReviewRequestQuerySet(TeamQuerySet["ReviewRequest"]):
    def visible_to(self, actor: Actor) -> Self:
        return super().visible_to(actor).filter(is_shown())

    def open(self) -> Self:
        return self.filter(resolved_at=None)


class ReviewRequest(Attributed, TeamOwned):
    """Why a note is in Needs you. A person closes it by acting on the note or marking it reviewed."""

    class Kind(models.TextChoices):
        FLAGGED = "flagged", "Flagged for review"
        REPLACED = "replaced", "Replaces a note that was Active; not recalled until you activate it"
        QUARANTINED = "quarantined", "Quarantined automatically"
        QUOTE_GONE = "quote_gone", "Its quote has gone from the source"
        RATED_WRONG = "rated_wrong", "An investigation behind it was rated wrong"

    note = models.ForeignKey(Note, on_delete=models.PROTECT, related_name="review_requests")
    kind = models.CharField(max_length=20, choices=Kind)
    reason = models.TextField(blank=True)
    resolved_at = models.DateTimeField(null=True)

    objects = ReviewRequestQuerySet.as_manager()
