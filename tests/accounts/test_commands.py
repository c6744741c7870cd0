import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from accounts.actions.bootstrap import ensure_first_team
from accounts.authentication import authenticate
from accounts.commands import printable
from accounts.models import Agent, Membership, Team, User


@pytest.fixture(autouse=True)
def first_team(db, capsys):
    ensure_first_team()
    return capsys.readouterr()


def run(line):
    call_command(*line.split(), stdout=(output := StringIO()))
    return json.loads(output.getvalue()) if "--json" in line else output.getvalue()


def test_the_first_password_is_shown_once_on_standard_error(first_team, capsys):
    assert first_team.out == ""
    assert User.objects.get(username="admin").check_password(first_team.err.split()[-1])
    ensure_first_team()
    assert capsys.readouterr().err == ""


def test_teams_and_switches():
    run("team add sre --owner admin")
    state = run("team set sre auto_activate=on recall=OFF flow=six_stage --json")
    assert (state["auto_activate"], state["recall"], state["memory"], state["flow"]) == (
        True,
        False,
        True,
        "six_stage",
    )
    assert not Team.objects.get(slug="default").auto_activate


def test_adding_a_member_again_changes_the_membership(monkeypatch):
    monkeypatch.setattr("sys.stdin", StringIO("two words\n"))
    run("member add sam --role member --password-stdin")
    run("member add Sam --role auditor --no-seat")
    membership = Membership.objects.get(user__username="sam")
    assert (membership.role, membership.has_seat) == ("auditor", False)
    assert membership.user.check_password("two words")
    run("member remove sam")
    assert Membership.objects.count() == 1


def test_a_token_is_printed_alone_and_hires_its_agent():
    run("project add search")
    (secret,) = run("token add --agent bot --scope read --scope report --project search").split()
    assert authenticate(secret).scopes == {"read", "report"}
    assert [str(project) for project in Agent.objects.get(name="bot").projects.all()] == ["search"]
    (listed,) = run("token list --json")
    assert run(f"token revoke {listed['id']} --json")["state"] == "revoked"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("team add default", "already a team"),
        ("team add no/slash", "slug"),
        ("team set default colour=on", "no switch 'colour'"),
        ("team set default recall=maybe", "on or off"),
        ("team set default recall", "KEY=VALUE"),
        ("member add admin --role member", "only Owner"),
        ("member remove nobody", "no user 'nobody'"),
        ("project add default", "already a project"),
        ("token list --team nowhere", "no team 'nowhere'"),
        ("token add --agent investigator", "cannot hold a token"),
        ("token add --agent bot --project nowhere", "no project 'nowhere'"),
        ("token revoke 7", "no token"),
        ("audit export --since 2030-01-02 --until 2030-01-01", "after the last"),
    ],
)
def test_a_mistake_names_its_cause(line, cause):
    with pytest.raises(CommandError, match=cause):
        run(line)


def test_text_cannot_drive_the_terminal():
    assert printable("é\x1b[2J\n") == "é\\x1b[2J\n"
