from datetime import datetime

from django.db.models import OuterRef, QuerySet, Subquery

from accounts.actors import Actor
from memory.notes.models import NoteVersion
from memory.notes.rules import Status


def active_at(actor: Actor, moment: datetime) -> QuerySet[NoteVersion]:
    """The versions that were Active at a past moment. What is private now stays hidden."""
    history = NoteVersion.history.filter(id=OuterRef("pk"), history_date__lte=moment).order_by("-history_id")
    versions = NoteVersion.objects.visible_to(actor).filter(created_at__lte=moment)
    return versions.annotate(
        status_then=Subquery(history.values("status")[:1]),
        active_since=Subquery(history.values("history_date")[:1]),
    ).filter(status_then=Status.ACTIVE)
