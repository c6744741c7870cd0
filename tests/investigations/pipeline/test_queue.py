"""Slots, cancelling, and what happens when a worker or the broker dies."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from accounts.actors import Actor
from investigations.pipeline import actions, execution, queue
from investigations.pipeline.execution import execute
from investigations.pipeline.models import Investigation, State
from investigations.pipeline.recordings import open_recording
from tests.factories import make_member, make_team
from tests.model_server import Call, Raw
from tests.processes import wait_for


def fresh(investigation):
    return Investigation.objects.get(pk=investigation.pk)


def sent(team):
    rows = Investigation.objects.unfinished().filter(team=team, seen_at__isnull=False)
    return sorted(rows.values_list("alert__key", flat=True))


def lapse():
    Investigation.objects.exclude(seen_at=None).update(seen_at=timezone.now() - timedelta(minutes=5))


def queue_recording(actor, folder):
    return actions.start_recording(actor, open_recording(folder), str(folder))


def test_a_storm_takes_only_its_own_teams_slots_and_a_person_goes_first(transactional_db, broker, work):
    stormy, calm = make_team(), make_team()
    storm = [actions.start_by_key(Actor.system(stormy), alert=f"storm-{number}") for number in range(6)]
    actions.start_by_key(make_member(stormy), alert="asked")
    actions.start_by_key(Actor.system(calm), alert="calm")
    assert (sent(stormy), sent(calm), broker.llen("investigations")) == (["storm-0", "storm-1"], ["calm"], 3)

    work(storm[0])
    assert sent(stormy) == ["asked", "storm-1"]
    actions.cancel_investigation(Actor.system(stormy), storm[1].pk)
    assert sent(stormy) == ["asked", "storm-2"]


def test_the_sweep_sends_again_what_the_broker_lost(transactional_db, broker):
    actions.start_by_key(Actor.system(make_team()), alert="a")
    broker.flushall()
    queue.sweep()
    assert broker.llen("investigations") == 0
    lapse()
    queue.sweep()
    assert broker.llen("investigations") == 1


def test_only_one_delivery_claims_a_run_and_a_worker_that_was_given_up_on_cannot_write(
    operator, outage, work
):
    investigation = queue_recording(operator, outage)
    presumed_dead = queue.claim(investigation.pk)
    assert queue.claim(investigation.pk) is None
    lapse()
    queue.sweep()

    execute(presumed_dead)
    assert (fresh(investigation).state, investigation.run.observations.count()) == (State.QUEUED, 0)
    assert work(investigation).outcome == "root_cause"


def test_a_run_that_loses_two_workers_ends_as_failed(operator):
    investigation = actions.start_by_key(operator, alert="a")
    for _ in range(2):
        queue.claim(investigation.pk)
        lapse()
        queue.sweep()
    failed = fresh(investigation)
    assert (failed.state, failed.label) == (State.FAILED, "Failed")
    assert "worker stopped" in failed.summary


def test_a_run_whose_recording_has_gone_fails_and_says_why(operator, outage, work):
    investigation = queue_recording(operator, outage)
    Investigation.objects.update(recording=str(outage / "gone"))
    failed = work(investigation)
    assert (failed.outcome, "gone" in failed.summary) == ("failed", True)


@pytest.mark.stack
def test_on_a_real_worker_cancel_works_mid_stage_and_a_killed_run_resumes(start_worker, model_server, outage):
    actor = make_member(make_team())
    worker = start_worker(**model_server.environment)

    model_server.always(lambda request: Raw(delay=0.5) if model_server.requests[1:] else Call("scan_metrics"))
    cancelled = queue_recording(actor, outage)
    wait_for(lambda: len(model_server.requests) > 1)
    assert (fresh(cancelled).state, fresh(cancelled).stage) == (State.RUNNING, "triage_signal")
    assert actions.cancel_investigation(actor, cancelled.pk).label == "Cancelled"
    wait_for(cancelled.run.observations.exists, what="the worker to stop and keep what it had read")
    assert (fresh(cancelled).outcome, fresh(cancelled).stage) == ("cancelled", "triage_signal")
    assert len(model_server.requests) < 12

    model_server.always(Raw(delay=60))
    killed = queue_recording(actor, outage)
    wait_for(lambda: fresh(killed).stage == "triage_signal")
    worker.kill()
    lapse()
    queue.sweep()
    start_worker()
    wait_for(lambda: fresh(killed).is_finished)
    assert (fresh(killed).outcome, fresh(killed).attempt) == ("root_cause", 2)


def test_a_run_that_loses_the_database_waits_for_the_sweep_and_does_not_fail(
    operator, finished, work, monkeypatch
):
    def lose_it(*arguments):
        raise OperationalError

    monkeypatch.setattr(execution, "gather", lose_it)
    assert work(actions.rerun_investigation(operator, finished.pk)).state == "running"
