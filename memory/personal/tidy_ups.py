from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from accounts.models import Team
from accounts.queueing import enqueue
from memory.personal.actions.upkeep import due_for_upkeep
from memory.personal.models import Memory, Turn


def start_upkeep(team: Team) -> str:
    if settings.MEMORY_DISABLED:
        return "Switched off."
    unindexed = Memory.objects.filter(person__team=team, archived="").exclude(
        embedding_model=settings.EMBEDDING_MODEL
    )
    for person_id in unindexed.values_list("person", flat=True).distinct():
        enqueue("personal.embed", person_id)
    if settings.MEMORY_AUTOEXTRACT_DISABLED:
        return "Switched off."
    due = list(due_for_upkeep().filter(team=team).values_list("pk", flat=True))
    for person_id in due:
        enqueue("personal.keep_up", person_id)
    return f"Started for {len(due)}." if due else "Nobody's was due."


def drop_old_turns(team: Team) -> str:
    cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    dropped, _ = Turn.objects.filter(conversation__person__team=team, created_at__lt=cutoff).delete()
    return f"Dropped {dropped} chat turns."


TIDY_UPS = {
    "personal.upkeep": ("Personal memory upkeep", timedelta(minutes=15), start_upkeep),
    "personal.retention": ("Old chat turns", timedelta(days=1), drop_old_turns),
}
