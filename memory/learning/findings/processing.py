"""Learn from a report exactly once, however often and wherever that is tried.

All of a report's effects commit in one transaction with its change of state, and that change is made only
from pending. The claim merely spares two workers the same slow work; nothing depends on it.
"""

import logging
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.queueing import enqueue
from memory import llm
from memory.learning.findings import assisted
from memory.learning.findings.applying import apply
from memory.learning.findings.finished import Finished
from memory.learning.findings.planning import Plan, make_plan
from memory.learning.findings.values import Findings
from memory.learning.models import Report
from memory.learning.models.reports import ReportQuerySet
from memory.learning.rules import UNFINISHED
from memory.notes.actions import lock_notes
from memory.runs.models import Run

logger = logging.getLogger(__name__)

CLAIM = timedelta(seconds=20)
MAX_ATTEMPTS = 5
SWEEP_BATCH = 500


def learn(report_id: UUID | str) -> None:
    """What a worker does with a delivery."""
    claim = CLAIM + timedelta(seconds=2 * assisted.SECONDS if llm.configured() else 0)
    report = Report.objects.filter(pk=report_id)
    if not report.due().update(claimed_until=timezone.now() + claim, attempts=F("attempts") + 1):
        return
    try:
        _process(report.get(), use_model=True)
    except Exception as error:
        logger.exception("Learning from report %s failed", report_id)
        report.filter(state=Report.State.PENDING, attempts__gte=MAX_ATTEMPTS).update(
            state=Report.State.FAILED,
            detail=f"Failed {MAX_ATTEMPTS} times, last with {type(error).__name__}. See the worker's log.",
            finished_at=timezone.now(),
        )


def learn_now(run: Run, *, use_model: bool = True) -> None:
    """Learn from a run's findings in this thread, and return once that is done, by whoever."""
    if report := Report.objects.filter(run=run, state=Report.State.PENDING).first():
        _process(report, use_model=use_model)


def requeue(reports: ReportQuerySet) -> int:
    """Queue again the reports whose message was lost or whose worker died."""
    # A report that has just arrived is still on its way to a worker.
    waiting = reports.due().filter(created_at__lt=timezone.now() - timedelta(seconds=5))
    ids = list(waiting.order_by("created_at").values_list("pk", flat=True)[:SWEEP_BATCH])
    for report_id in ids:
        enqueue("learning.learn", report_id)
    return len(ids)


def _process(report: Report, *, use_model: bool) -> None:
    run = _fresh(report)
    finished, plan = None, Plan()
    if report.findings and report.findings["outcome"] not in UNFINISHED and _teaches(run):
        finished = Finished.load(run, Findings.model_validate(report.findings))
        plan = make_plan(finished, use_model=use_model)
    with transaction.atomic():
        lock_notes(run.team)
        won = Report.objects.filter(pk=report.pk, state=Report.State.PENDING).update(
            state=Report.State.DONE, detail=" ".join(plan.model_failures), finished_at=timezone.now()
        )
        # Switches, privacy and the run's rating may all have changed while the plan was made.
        if won and finished and _teaches(run := _fresh(report)):
            apply(replace(finished, run=run), plan)


def _fresh(report: Report) -> Run:
    return Run.objects.select_related("team", "alert").get(pk=report.run_id)


def _teaches(run: Run) -> bool:
    return run.team.is_active and run.team.memory and not run.is_void and not run.subject_is_private()
