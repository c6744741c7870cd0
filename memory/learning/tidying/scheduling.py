"""Run every app's tidy-ups for every team, and remember how each went.

An app lists its own in `tidy_ups.py`: `TIDY_UPS = {name: (label, interval, function)}`. The function takes
a team and returns one sentence, which every member may read.
"""

import logging
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.discovery import discover
from accounts.errors import NotFound
from accounts.models import Team
from accounts.queueing import enqueue
from accounts.rules import Perm
from memory.learning.models import TidyUp

logger = logging.getLogger(__name__)

# One that failed, or whose worker died, runs again after this long, if its interval is not shorter.
RETRY = timedelta(minutes=15)


class Job(NamedTuple):
    label: str
    every: timedelta
    work: Callable[[Team], str]


def jobs() -> dict[str, Job]:
    return {name: Job(*job) for listed in discover("tidy_ups", "TIDY_UPS") for name, job in listed.items()}


def queue_due() -> None:
    known = set(TidyUp.objects.values_list("team", "name"))
    teams = Team.objects.filter(is_active=True).values_list("pk", flat=True)
    TidyUp.objects.bulk_create(
        (TidyUp(team_id=team, name=name) for team in teams for name in jobs() if (team, name) not in known),
        ignore_conflicts=True,
    )
    for pk in _due().values_list("pk", flat=True):
        enqueue("learning.tidy_up", pk)


def run_soon(actor: Actor, name: str) -> None:
    actor.require(Perm.REVIEW)
    if name not in jobs():
        raise NotFound
    row, _ = TidyUp.objects.update_or_create(team=actor.team, name=name, defaults={"due_at": timezone.now()})
    enqueue("learning.tidy_up", row.pk)


def run(tidy_up_id: UUID | str) -> None:
    row = _due().select_related("team").filter(pk=tidy_up_id).first()
    if row is None:
        return
    job, started = jobs()[row.name], timezone.now()
    # Of several deliveries, one wins this.
    if not _due().filter(pk=row.pk).update(due_at=started + min(job.every, RETRY)):
        return
    same = TidyUp.objects.filter(pk=row.pk)
    try:
        result = job.work(row.team)
    except Exception as error:
        logger.exception("The tidy-up %s failed for team %s", row.name, row.team.slug)
        # The error's own words may quote what not every member is allowed to read.
        result = f"Failed with {type(error).__name__}. The worker's log has the details."
        same.update(result=result, failed=True, finished_at=timezone.now())
    else:
        same.update(result=result, failed=False, finished_at=timezone.now(), due_at=started + job.every)


def _due() -> QuerySet[TidyUp]:
    return TidyUp.objects.filter(due_at__lte=timezone.now(), name__in=jobs(), team__is_active=True)
