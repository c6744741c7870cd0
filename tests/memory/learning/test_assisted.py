"""With a model configured: it drafts and judges, and code checks what it returns."""

import pytest

from memory.learning import doctor
from memory.learning.findings import assisted
from memory.learning.models import Discard
from memory.notes.actions import edit_note
from memory.notes.models import Note, NoteVersion
from tests.factories import Api, make_agent, make_incident
from tests.memory.learning.runs import KNOWLEDGE, TITLE, investigate, now, pool_note, switch
from tests.model_server import Raw

DRAFT = {"title": TITLE, "knowledge": KNOWLEDGE, "category": "known_failure_mode", "cites": ["o1"]}


@pytest.fixture
def agent(team):
    return make_agent(team)


def about(note, **fields):
    return [{"note": str(note.note_id), "reason": "As the model says.", **fields}]


def test_drafts_pass_the_same_checks_as_any_other(agent, model_server):
    invented = DRAFT | {"title": "Cart evicts sessions", "knowledge": "Redis evicts them.", "cites": ["o9"]}
    model_server.script({"notes": [DRAFT, invented, DRAFT | {"knowledge": "Restart the export."}]})
    investigate(agent)
    assert NoteVersion.objects.get().knowledge == KNOWLEDGE
    assert set(Discard.objects.values_list("reason", flat=True)) == {"uncited", "order_to_act"}


@pytest.mark.parametrize(("score", "status"), [(69, "proposed"), (70, "active")])
def test_the_model_s_grades_activate_from_seventy(team, agent, model_server, score, status):
    switch(team, auto_activate=True)
    note = pool_note(team)
    model_server.always({"grades": about(note, score=score)})
    for _ in range(2):
        investigate(agent, proposals=[])
    assert (now(note).status, {grade.method for grade in note.grades.all()}) == (status, {"model"})


@pytest.mark.parametrize("reply", ['{"notes": [{"title": "Nigh', Raw(status=500), {"grades": [], "notes": 1}])
def test_a_failure_is_reported_and_the_built_in_methods_stand_in(team, member, model_server, reply):
    note = pool_note(team)
    model_server.always(reply)
    report = investigate(member)
    assert (note.grades.get().method, note.note.evidence.count()) == ("built_in", 1)
    detail = Api(member, "report").get(f"findings/{report.run.key}/").json()["detail"]
    assert "built-in judge stood in" in detail
    assert "built-in drafter stood in" in detail


def test_the_model_s_contradiction_needs_a_real_observation(team, agent, model_server):
    note = pool_note(team, status="active")
    statuses = []
    for cites in (["o9"], ["o1"]):
        model_server.script({"reviews": about(note, verdict="contradicted", cites=cites)})
        investigate(agent, proposals=[])
        statuses.append(now(note).status)
    assert statuses == ["active", "quarantined"]


@pytest.mark.parametrize(
    ("action", "outcome", "after"),
    [
        ("deprecate", "root_cause", (1, "deprecated")),
        ("replace", "best_effort", (2, "proposed")),
        ("replace", "inconclusive", (1, "active")),
    ],
)
def test_the_model_curates_only_for_a_run_with_a_cause(team, agent, model_server, action, outcome, after):
    note = pool_note(team, status="active")
    words = {"title": TITLE, "knowledge": f"{KNOWLEDGE} The pool's in-use count sits at its limit."}
    model_server.script({"curation": about(note, action=action, cites=["o1"], **words)})
    investigate(agent, outcome=outcome, proposals=[])
    assert (now(note).number, now(note).status) == after


def test_an_edit_made_while_the_model_thinks_is_not_overwritten(
    team, agent, admin, monkeypatch, model_server
):
    note = pool_note(team, status="active")
    model_server.script({"curation": about(note, action="replace", cites=["o1"], title="T1", knowledge="K1")})
    judge = assisted.judge

    def judge_during_an_edit(finished):
        edit_note(admin, note.note_id, note.seen, title="As a person put it")
        return judge(finished)

    monkeypatch.setattr(assisted, "judge", judge_during_an_edit)
    investigate(agent, proposals=[])
    assert (now(note).title, now(note).status, Note.objects.count()) == ("As a person put it", "active", 1)


def test_nothing_private_is_sent_to_the_model(team, admin, model_server):
    pool_note(team, status="active")
    make_incident(team, "SECRET", private=True)
    investigate(admin, subject={"incident": "SECRET"})
    assert model_server.requests == []


def test_the_doctor_asks_the_model(model_server):
    model_server.script({"ok": True}, Raw(status=401))
    assert [ok for _ in range(2) for _, ok, _ in doctor.checks()] == [True, False]
