from datetime import timedelta

from django.utils import timezone

from accounts.models import Team
from accounts.queueing import enqueue
from memory.lessons.actions.proposing import DRAFT_TASK, SECONDS
from memory.lessons.models import Lesson


def pick_up_drafts(team: Team) -> str:
    overdue = timezone.now() - timedelta(seconds=SECONDS)
    waiting = Lesson.objects.filter(team=team, awaits_model=True, created_at__lt=overdue)
    for lesson in waiting:
        enqueue(DRAFT_TASK, lesson.pk)
    return f"Asked the model again to word {len(waiting)} lessons." if waiting else "Nothing was waiting."


TIDY_UPS = {"lessons.drafts": ("Pick up unfinished lessons", timedelta(minutes=5), pick_up_drafts)}
