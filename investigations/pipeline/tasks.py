from celery import shared_task

from investigations.pipeline import queue
from investigations.pipeline.actions import starting
from memory.lessons.actions.tasks import REWORK_TASK

SCHEDULE = {"Resume waiting and stuck investigations": {"task": "pipeline.sweep", "schedule": 10}}


@shared_task(name=queue.RUN_TASK, queue="investigations")
def run(investigation_id: str) -> None:
    # Imported here so that only the worker that investigates loads the reasoners.
    from investigations.pipeline.execution import execute

    if investigation := queue.claim(investigation_id):
        execute(investigation)


@shared_task(name=REWORK_TASK, queue="default")
def rework(feedback_id: str) -> None:
    starting.rework(feedback_id)


@shared_task(name="pipeline.sweep", queue="default")
def sweep() -> None:
    for feedback_id in starting.awaiting_rework():
        starting.rework(feedback_id)
    queue.sweep()
