"""Which investigation runs next. The rows are the queue; the broker holds only those that have a slot."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Now
from django.utils import timezone

from accounts.locks import lock_team
from accounts.models import ActorKind, Project, Team
from accounts.models.agents import DEFAULT_PROJECT
from accounts.queueing import enqueue
from investigations.pipeline.models import Investigation, State
from investigations.pipeline.report import Report
from investigations.verdict.answers import Writeup
from investigations.verdict.lines import Outcome, Verdict
from memory.lessons.actions import hand_in_run
from memory.screening import redact_json

RUN_TASK = "pipeline.run"
FINISHED_TASK = "investigations.intake.tasks.notify_finished"
ATTEMPTS = 2
LOST_TWICE = "Its worker stopped answering, and so did the one that took over. Rerun it."
ENDS_AS = {Outcome.FAILED: State.FAILED, Outcome.CANCELLED: State.CANCELLED}


@transaction.atomic
def dispatch(team: Team) -> None:
    """Fill the team's free slots. What a person asked for goes ahead of a storm."""
    lock_team(team, "investigations")
    unfinished = Investigation.objects.unfinished().filter(team=team)
    free = settings.INVESTIGATIONS_A_TEAM - unfinished.filter(seen_at__isnull=False).count()
    if free > 0:
        waiting = unfinished.filter(seen_at=None).alias(automatic=Q(actor_kind=ActorKind.SYSTEM))
        waiting = waiting.order_by("automatic", "created_at")
        _send(list(waiting.values_list("pk", flat=True)[:free]))


def claim(investigation_id: UUID | str) -> Investigation | None:
    """Only one delivery of the task wins."""
    row = Investigation.objects.filter(pk=investigation_id)
    won = row.filter(state=State.QUEUED).update(
        state=State.RUNNING, attempt=F("attempt") + 1, seen_at=Now(), started_at=Now()
    )
    return row.select_related("team", "run", "alert", "incident").get() if won else None


def finish(investigation: Investigation, report: Report) -> None:
    """Store the ending of an investigation whose row the caller has locked."""
    investigation.stored_report = redact_json(report.model_dump(mode="json"))
    investigation.report = report = Report.model_validate(investigation.stored_report)
    investigation.state = ENDS_AS.get(report.verdict.outcome, State.DONE)
    investigation.outcome = report.verdict.outcome
    investigation.summary = report.writeup.summary
    investigation.suspects = report.verdict.suspects
    investigation.finished_at = investigation.finished_at or timezone.now()
    investigation.save()
    if investigation.state == State.DONE or investigation.answers:
        work = f"{investigation.label}. {investigation.summary}"
        project = Project.objects.get(team=investigation.team_id, slug=DEFAULT_PROJECT)
        hand_in_run(investigation.run, project, str(investigation), work, investigation.answers)
    enqueue(FINISHED_TASK, investigation.pk)
    transaction.on_commit(lambda: dispatch(investigation.team), robust=True)


def cut_short(investigation: Investigation, outcome: Outcome, why: str) -> None:
    finish(
        investigation, Report(verdict=Verdict(outcome=outcome), writeup=Writeup(summary=why, narrative=[]))
    )


def sweep() -> None:
    """Take over from dead workers, and send again what the broker may have lost."""
    lapsed = Q(seen_at__lt=Now() - timedelta(seconds=settings.INVESTIGATION_LEASE_SECONDS))
    overdue = timedelta(seconds=2 * settings.INVESTIGATION_BUDGET["seconds"] + 60)
    stuck = Q(state=State.RUNNING, started_at__lt=Now() - overdue)
    with transaction.atomic():
        rows = Investigation.objects.unfinished().filter(lapsed | stuck)
        for investigation in rows.select_for_update(no_key=True, skip_locked=True):
            if investigation.state == State.RUNNING and investigation.attempt >= ATTEMPTS:
                cut_short(investigation, Outcome.FAILED, LOST_TWICE)
            else:
                Investigation.objects.filter(pk=investigation.pk).update(state=State.QUEUED, stage="")
                _send([investigation.pk])
    waiting = Investigation.objects.filter(state=State.QUEUED, seen_at=None)
    for team in Team.objects.filter(pk__in=waiting.values("team")):
        dispatch(team)


def _send(ids: list[UUID]) -> None:
    Investigation.objects.filter(pk__in=ids).update(seen_at=Now())
    for investigation_id in ids:
        enqueue(RUN_TASK, investigation_id)
