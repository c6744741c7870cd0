"""What a run is told, and what it may leave behind."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.actions.members import set_member
from accounts.actors import Actor
from accounts.errors import Conflict, Forbidden, Invalid
from accounts.models import Team
from investigations.pipeline import actions, queue
from investigations.pipeline.execution.gathering import gather
from investigations.pipeline.models import Investigation
from investigations.pipeline.presenting.shape import as_json
from investigations.pipeline.replaying import replay
from investigations.pipeline.tidy_ups import drop_uncited_results
from memory.graph import lookup
from memory.incidents.actions import set_privacy
from memory.incidents.models import Alert
from memory.notes.models import NoteVersion, Recall
from memory.runs.models import Observation
from tests.factories import make_incident, make_note
from tests.investigations.outage import FIRED
from tests.secret_samples import SAMPLES


def case_for(team, subject):
    actor = Actor.operator(Team.objects.get(pk=team.pk))
    investigation = actions.start_investigation(actor, subject)
    case, _ = gather(queue.claim(investigation.pk), actor)
    actions.cancel_investigation(actor, investigation.pk)
    return case


@pytest.fixture
def alert(team):
    fields = {"name": "Slow", "summary": "Basket is slow", "expression": "p95 > 1", "labels": {"app": "web"}}
    return Alert.objects.create(team=team, key="slow", started_at=FIRED, **fields)


def test_an_incident_is_anchored_on_its_first_alert_and_omits_another_incidents_private_one(team, alert):
    Alert.objects.create(team=team, key="secret", summary="Payroll is exposed")
    make_incident(team, private=True, alerts=["secret"])
    facts = case_for(team, make_incident(team, title="Checkout down", alerts=["slow", "secret"])).facts
    assert (facts.summary, facts.service, facts.monitor.query) == (
        "Checkout down; Basket is slow",
        "web",
        "p95 > 1",
    )
    assert (facts.start, facts.end) == (FIRED - timedelta(minutes=30), FIRED + timedelta(minutes=15))


def test_earlier_conclusions_never_come_from_private_or_void_runs(team, operator, alert, finished):
    assert [earlier.suspects[0] for earlier in case_for(team, alert).guidance.conclusions] == ["stock"]
    incident = make_incident(team, private=True, alerts=[finished.alert.key])
    assert case_for(team, alert).guidance.conclusions == []
    set_privacy(operator, incident, private=False)
    actions.rate_investigation(operator, finished.pk, "wrong")
    assert case_for(team, alert).guidance.conclusions == []


def test_traces_extend_the_graph_which_guides_later_runs(
    team, operator, alert, outage, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        replay(operator, str(outage))
    assert lookup.calls(operator) == [("web", "mail"), ("web", "stock")]
    guidance = case_for(team, alert).guidance
    assert ([found.match for found in guidance.lookups], guidance.related) == (["web"], ["mail", "stock"])
    Team.objects.update(knowledge_graph=False)
    assert case_for(team, alert).guidance.calls == []


def test_instructions_are_versioned_and_reach_a_run_while_switched_on(team, admin, member, alert):
    assert actions.save_instructions(admin, "Check the queue.", 0).number == 1
    assert actions.save_instructions(admin, " Check the queue.\r\n", 1).number == 1
    assert actions.save_instructions(admin, "Check the pool.", 1).number == 2
    with pytest.raises(Conflict):
        actions.save_instructions(admin, "Stale.", 1)
    with pytest.raises(Forbidden):
        actions.save_instructions(member, "Mine.", 2)
    for bad in (SAMPLES[0].text, "x" * 6001):
        with pytest.raises(Invalid):
            actions.save_instructions(admin, bad, 2)

    assert case_for(team, alert).guidance.instructions == ["Check the pool."]
    assert Investigation.objects.get().instructions.number == 2
    Team.objects.update(instructions=False)
    assert case_for(team, alert).guidance.instructions == []


def test_a_run_acts_as_the_person_who_started_it(operator, member, alert, work):
    investigation = actions.start_investigation(member, alert)
    set_member(operator, member.user, "member", has_seat=False)
    assert "may no longer investigate" in work(investigation).summary


def test_a_report_keeps_a_notes_id_and_withholds_it_once_hidden(team, operator, outage):
    source = make_incident(team)
    check = {"service": "stock", "signal": "cpu_percent", "direction": "up"}
    words = (
        "Quokka rebuilds starve stock",
        "The quokka index rebuild takes every core of stock, so web is slow.",
    )
    note = make_note(team, *words, status="active", incident=source, signal_check=check)
    investigation = replay(operator, str(outage))
    assert "quokka" not in json.dumps(investigation.stored_report).lower()
    shown = as_json(operator, investigation)
    assert [(used["id"], used["title"]) for used in shown["notes_recalled"]] == [
        (str(note.note_id), words[0])
    ]
    assert shown["hypotheses"][0]["note"] == str(note.note_id)
    assert Recall.objects.get(note=note.note_id).verdict == "helped"

    set_privacy(operator, source, private=True)
    shown = as_json(operator, investigation)
    assert shown["notes_recalled"] == [{"withheld": True}]
    assert str(note.note_id) not in json.dumps(shown)


def test_a_private_run_recalls_notes_and_leaves_no_trace(team, operator, outage, finished, work):
    make_note(team, status="active")
    make_incident(team, private=True, alerts=[finished.alert.key])
    notes = NoteVersion.objects.count()
    private = work(actions.start_investigation(operator, finished.alert))
    assert (private.outcome, len(private.report.note_versions)) == ("root_cause", 1)
    assert (Recall.objects.count(), NoteVersion.objects.count()) == (0, notes)


def test_with_memory_off_nothing_is_recalled_or_learned(team, outage):
    make_note(team, status="active")
    team.memory = False
    team.save()
    investigation = replay(Actor.operator(team), str(outage))
    assert (investigation.outcome, investigation.report.note_versions) == ("root_cause", [])
    assert NoteVersion.objects.count() == 1


def test_old_uncited_results_are_dropped_and_cited_ones_kept(team, finished):
    Observation.objects.create(team=team, run=finished.run, key="o99", text="Unused.", result={"a": 1})
    assert "of 0 uncited" in drop_uncited_results(team)
    with time_machine.travel(timezone.now() + timedelta(days=91)):
        drop_uncited_results(team)
    kept = Observation.objects.filter(result__isnull=False).values_list("key", flat=True)
    assert set(kept) == finished.report.cited
