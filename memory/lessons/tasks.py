from celery import shared_task

from memory.lessons.actions import proposing


@shared_task(name=proposing.DRAFT_TASK, queue="default")
def draft(lesson_id: str) -> None:
    proposing.draft_with_model(lesson_id)
