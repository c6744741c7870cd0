from datetime import timedelta

from django.utils import timezone

from accounts.models import Team
from accounts.queueing import enqueue

from .models import waiting
from .sources import connected_slack
from .tasks import SEED_DOCUMENT

BATCH = 100


def resume_seeding(team: Team) -> str:
    """Queue what a lost message, a dead worker or a failure left undone, and what has since become usable."""
    documents = waiting(team, slack=connected_slack(team) is not None)
    due = documents.exclude(seeding__busy_until__gt=timezone.now()).order_by("updated_at")
    ids = list(due.values_list("pk", flat=True)[:BATCH])
    for pk in ids:
        enqueue(SEED_DOCUMENT, pk)
    return (
        f"Queued {len(ids):,} of {documents.count():,} waiting documents." if ids else "No document is due."
    )


TIDY_UPS = {"seeding.resume": ("Resume seeding", timedelta(seconds=30), resume_seeding)}
