from celery import shared_task

from accounts.models import Team
from accounts.queueing import enqueue
from investigations.intake.actions import deciding, notifying
from investigations.intake.actions.receiving import DECIDE_TASK
from investigations.intake.models import Decision
from investigations.pipeline.models import Investigation
from investigations.pipeline.queue import FINISHED_TASK

SCHEDULE = {
    "Pick up waiting alerts and notifications": {"task": "intake.sweep", "schedule": 15},
    "Queue digests and missed notifications": {"task": "intake.catch_up", "schedule": 60},
}


@shared_task(name=DECIDE_TASK, queue="default")
def decide(team_id: str) -> None:
    if team := Team.objects.filter(pk=team_id, is_active=True).first():
        deciding.decide_waiting(team)


@shared_task(name=FINISHED_TASK, queue="default")
def notify_finished(investigation_id: str) -> None:
    finished = Investigation.objects.filter(pk=investigation_id)
    notifying.owe_for_finished(finished, team__in=finished.values("team"))


@shared_task(name=notifying.DELIVER_TASK, queue="default")
def deliver(connector_id: str) -> None:
    notifying.deliver(connector_id)


@shared_task(name="intake.sweep", queue="default")
def sweep() -> None:
    undecided = Decision.objects.filter(result=Decision.Result.PENDING)
    for team_id in undecided.values_list("team", flat=True).distinct():
        enqueue(DECIDE_TASK, team_id)
    for connector_id in notifying.due().values_list("connector", flat=True).distinct():
        enqueue(notifying.DELIVER_TASK, connector_id)


@shared_task(name="intake.catch_up", queue="default")
def catch_up() -> None:
    notifying.catch_up()
