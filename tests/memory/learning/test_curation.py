from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.learning import rules
from memory.learning.findings import set_void
from memory.notes.actions import edit_note
from memory.notes.models import Note, NoteVersion, ReviewRequest, TrackRecord, track_records
from tests.factories import make_agent, make_note
from tests.memory.learning.runs import KNOWLEDGE, finish, investigate, now, pool_note, start, switch

ELSEWHERE = {"finding": "Checkout's TLS certificate expired.", "proposals": []}
BETTER = {
    "title": "The export and checkout share one pool",
    "knowledge": "The nightly export borrows checkout's pool and keeps each connection until it ends.",
    "category": "topology_fact",
    "cites": ["o1"],
}


@pytest.fixture
def agent(team):
    return make_agent(team)


@pytest.fixture
def note(team):
    return pool_note(team, status="active")


def verdict(note, word):
    return {"reviews": [{"note": str(note.note_id), "verdict": word, "cites": ["o1"]}], "proposals": []}


def record(note):
    return track_records([note.note_id])[note.note_id]


def test_a_note_that_the_run_did_not_review_is_reviewed_for_it(agent, note):
    investigate(agent)
    investigate(agent, **ELSEWHERE)
    assert list(note.recalls.order_by("created_at").values_list("verdict", flat=True)) == ["helped", "unused"]
    assert (record(note), now(note).status) == (TrackRecord(2, 1, 0), "active")


@pytest.mark.parametrize("outcome", ["root_cause", "inconclusive", "blocked"])
def test_a_contradiction_in_any_completed_run_quarantines(agent, note, outcome):
    report = investigate(agent, outcome=outcome, **verdict(note, "contradicted"))

    change = note.history.first()
    assert (change.status, change.actor_run_id) == ("quarantined", report.run_id)
    assert "checkout pool in use: 50 of 50" in change.history_change_reason
    assert ReviewRequest.objects.open().get().kind == "quarantined"


@pytest.mark.parametrize("outcome", ["failed", "cancelled"])
def test_a_run_that_did_not_complete_reviews_nothing(agent, note, outcome):
    investigate(agent, outcome=outcome, **verdict(note, "contradicted"))
    assert (record(note), now(note).status) == (TrackRecord(1, 0, 0), "active")


def test_only_what_the_run_recalled_can_be_reviewed(team, agent):
    hidden = pool_note(team)
    findings = start(agent)
    late = make_note(team, status="active")
    reviews = [verdict(note, "contradicted")["reviews"][0] for note in (hidden, late)]
    finish(agent, findings | {"reviews": reviews})
    assert (now(hidden).status, now(late).status, record(late)) == ("proposed", "active", TrackRecord())


def test_harm_quarantines_once_it_outweighs_the_good(agent, note):
    statuses = []
    for word in ("helped", "harmful", "harmful"):
        investigate(agent, **verdict(note, word))
        statuses.append(now(note).status)
    assert statuses == ["active", "active", "quarantined"]


def test_with_self_curate_off_the_record_is_kept_and_nothing_changes(team, agent, note):
    switch(team, self_curate=False)
    investigate(agent, **verdict(note, "contradicted"))
    investigate(agent, proposals=[BETTER | {"replaces": str(note.note_id)}])
    assert (record(note).harmed, now(note).status, now(note).number) == (1, "active", 1)


def test_a_change_aimed_at_a_version_that_a_person_replaced_is_dropped(agent, admin, note):
    contradicting = start(agent, **verdict(note, "contradicted"))
    replacing = start(agent, proposals=[BETTER | {"replaces": str(note.note_id)}])
    edited = edit_note(admin, note.note_id, note.seen, knowledge=f"{KNOWLEDGE} Only on weekdays.")
    finish(agent, contradicting)
    finish(agent, replacing)
    assert (now(note), now(note).status) == (edited, "active")


def test_a_replacement_starts_proposed_and_keeps_the_category(agent, note):
    investigate(agent, proposals=[BETTER | {"replaces": str(note.note_id)}])

    new = now(note)
    assert (new.number, new.status, new.title) == (2, "proposed", BETTER["title"])
    assert (new.category, new.services, Note.objects.count()) == ("known_failure_mode", ["checkout"], 1)
    assert ReviewRequest.objects.open().get().kind == "replaced"


def test_a_replacement_never_lifts_a_quarantine(agent, note):
    replacing = start(agent, proposals=[BETTER | {"replaces": str(note.note_id)}])
    investigate(agent, **verdict(note, "contradicted"))
    finish(agent, replacing)
    assert (now(note).number, now(note).status) == (1, "quarantined")


def test_a_figure_that_changed_replaces_the_old_one(team, agent):
    title, knowledge = "Size of checkout's database pool", "Checkout's pool holds {} connections."
    note = make_note(team, title, knowledge.format(50), status="active")
    proposal = {"title": title, "knowledge": knowledge.format(80), "cites": ["o1"]}
    investigate(agent, **verdict(note, "helped") | {"proposals": [proposal]})
    assert (now(note).knowledge, Note.objects.count()) == (knowledge.format(80), 1)


def test_an_unrelated_fact_retires_nothing(team, agent):
    note = make_note(team, "checkout uses Redis", "checkout uses Redis for its data.", status="active")
    proposal = {"title": "checkout uses Postgres", "knowledge": "checkout uses Postgres for its data."}
    investigate(agent, **verdict(note, "helped") | {"proposals": [proposal | {"cites": ["o1"]}]})
    assert (now(note).status, Note.objects.count()) == ("active", 2)


def test_a_note_is_deprecated_only_when_long_and_often_of_no_use(agent, note, monkeypatch):
    monkeypatch.setattr(rules, "IDLE_RUNS", 3)
    for _ in range(3):
        investigate(agent, **ELSEWHERE)
    assert now(note).status == "active"
    with time_machine.travel(timezone.now() + rules.IDLE_TIME + timedelta(days=1)):
        investigate(agent, **ELSEWHERE, outcome="inconclusive")
        assert now(note).status == "active"
        investigate(agent, **ELSEWHERE)
    assert now(note).status == "deprecated"


def test_rating_a_run_wrong_voids_its_reviews_and_asks_for_a_person(agent, member, note):
    other = {"title": "Cart evicts sessions", "knowledge": "Redis evicts cart's sessions.", "cites": ["o1"]}
    run = investigate(agent, proposals=[other]).run

    set_void(member, run, True)
    asked = set(ReviewRequest.objects.filter(kind="rated_wrong").values_list("note", flat=True))
    assert asked == {note.note_id, NoteVersion.objects.get(run=run).note_id}
    assert record(note).helped == 0

    set_void(member, run, False)
    assert record(note).helped == 1
