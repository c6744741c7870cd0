from celery import shared_task

from investigations.pipeline import queue

SCHEDULE = {"Resume waiting and stuck investigations": {"task": "pipeline.sweep", "schedule": 10}}


@shared_task(name=queue.RUN_TASK, queue="investigations")
def run(investigation_id: str) -> None:
    # Imported here so that only the worker that investigates loads the reasoners.
    from investigations.pipeline.execution import execute

    if investigation := queue.claim(investigation_id):
        execute(investigation)


@shared_task(name="pipeline.sweep", queue="default")
def sweep() -> None:
    queue.sweep()
