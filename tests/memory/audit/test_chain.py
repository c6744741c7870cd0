import json
from functools import partial
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from accounts.actions.teams import set_switches
from accounts.models import AuditEntry
from memory.audit.verifying import verify
from memory.incidents.actions import set_privacy
from memory.notes import actions
from memory.notes.rules import Action
from tests.database import at_once, tables_holding
from tests.factories import make_incident, make_member, make_note, make_team, make_token


@pytest.fixture
def history(team, owner):
    note = make_note(team, "Xylophone queue stalls")
    actions.change_status(owner, note.note_id, Action.QUARANTINE, note.seen, reason="Quixotic")


def behind_its_back(sql):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(sql)
        cursor.execute("SET LOCAL session_replication_role = DEFAULT")


def test_entries_hold_no_words(history):
    assert "accounts_auditentry" not in tables_holding("xylophone") | tables_holding("quixotic")


@pytest.mark.parametrize("change", [{"action": "x"}, None])
def test_the_database_only_lets_entries_be_added(history, change):
    with pytest.raises(DatabaseError), transaction.atomic():
        AuditEntry.objects.update(**change) if change else AuditEntry.objects.all()._raw_delete("default")


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("UPDATE notes_noteversion SET knowledge = 'x'", "was changed"),
        ("UPDATE notes_noteversion SET status = 'active'", "was changed"),
        ("UPDATE incidents_incident SET private = true", "was changed"),
        ("UPDATE accounts_auditreason SET text = 'x'", "was changed"),
        ("UPDATE accounts_auditentry SET actor_kind = 'system' WHERE number = 2", "Entry 2 has been altered"),
        ("DELETE FROM accounts_auditentry WHERE number = 2", "does not follow"),
        ("DELETE FROM accounts_auditreason", "has been deleted"),
    ],
)
def test_tampering_is_found(team, history, sql, problem):
    with transaction.atomic():
        assert verify(team).problems == []
        behind_its_back(sql)
        assert problem in verify(team).problems[0]
        transaction.set_rollback(True)


def test_an_expected_head_finds_a_cut_off_tail(team, owner):
    def run(*arguments):
        call_command(
            "audit", "verify", "--team", team.slug, "--json", *arguments, stdout=(output := StringIO())
        )
        return json.loads(output.getvalue())

    early = run()["head"]
    set_switches(owner, {"rerun": False})
    late = run("--expect", early)["head"]
    behind_its_back(f"DELETE FROM accounts_auditentry WHERE hash = '{late}'")
    assert run()["ok"]
    with pytest.raises(CommandError):
        run("--expect", late)


def test_simultaneous_writes_leave_one_unbroken_chain(transactional_db):
    team = make_team()
    owner, notes = make_member(team, "owner"), [make_note(team) for _ in range(3)]
    incident, before = make_incident(team), verify(team).entries
    results = at_once(
        *(partial(actions.change_status, owner, note.note_id, Action.ACTIVATE, note.seen) for note in notes),
        *(partial(make_note, team, incident=incident) for _ in range(3)),
        partial(set_privacy, owner, incident, private=True),
        partial(make_token, owner),
        partial(make_member, team),
        partial(set_switches, owner, {"rerun": False}),
    )
    assert [result for result in results if isinstance(result, Exception)] == []
    assert (verify(team).problems, verify(team).entries) == ([], before + 10)
