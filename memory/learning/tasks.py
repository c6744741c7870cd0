from celery import shared_task

from memory.learning.findings import processing
from memory.learning.tidying import scheduling

SCHEDULE = {"learning.tidy": {"task": "learning.tidy", "schedule": 10}}


@shared_task(name="learning.learn", queue="default")
def learn(report_id: str) -> None:
    processing.learn(report_id)


@shared_task(name="learning.tidy", queue="default")
def tidy() -> None:
    scheduling.queue_due()


@shared_task(name="learning.tidy_up", queue="default")
def tidy_up(tidy_up_id: str) -> None:
    scheduling.run(tidy_up_id)
