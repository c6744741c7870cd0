from functools import partial

import pytest
from django.db import DatabaseError, transaction
from django.test import Client

from accounts.actions.members import remove_member, set_member
from accounts.actions.passwords import invite, issue_password_link
from accounts.actions.tokens import create_token
from accounts.errors import Conflict
from accounts.links import page_url
from accounts.models import AuditEntry, Membership, Team, User
from tests.database import at_once
from tests.factories import Api, make_agent, make_member, make_note, make_team, signed_in

PASSWORD = "-".join(["a", "long", "enough", "phrase"])
PAGES = ["notes", "audit_log", "review_queue", "connectors", "members", "switches"]


@pytest.mark.parametrize(
    ("role", "has_seat", "opens"),
    [
        ("member", True, ["notes"]),
        ("auditor", True, ["notes", "audit_log"]),
        ("admin", True, ["notes", "audit_log", "review_queue", "connectors"]),
        ("owner", True, PAGES),
        ("admin", False, []),
        ("owner", False, ["connectors", "members", "switches"]),
    ],
)
def test_what_each_membership_opens(team, role, has_seat, opens):
    client = signed_in(make_member(team, role, has_seat=has_seat))
    statuses = {name: client.get(page_url(team, name)).status_code for name in PAGES}
    assert statuses == {name: 200 if name in opens else 404 for name in PAGES}


@pytest.mark.parametrize("loss", ["seat", "team", "account"])
def test_losing_access_tells_on_the_next_request(team, owner, member, loss):
    client, api = signed_in(member), Api(member, "read")
    assert (client.get(page_url(team, "notes")).status_code, api.get("notes/").status_code) == (200, 200)
    if loss == "seat":
        set_member(owner, member.user, "member", has_seat=False)
    else:
        (Team if loss == "team" else User).objects.update(is_active=False)
    assert client.get(page_url(team, "notes")).status_code == (302 if loss == "account" else 404)
    assert api.get("notes/").status_code == 404


def test_two_owners_leaving_at_once_leave_one(transactional_db):
    team = make_team()
    first, second = make_member(team, "owner"), make_member(team, "owner")
    results = at_once(
        partial(remove_member, first, first.user), partial(set_member, second, second.user, "member")
    )
    assert sum(isinstance(result, Conflict) for result in results) == 1
    assert Membership.objects.filter(role="owner").count() == 1


def test_removal_revokes_their_tokens_and_lists_the_agent_tokens_they_made(team, owner):
    leaver = make_member(team, "owner")
    api = Api(leaver, "read")
    made, _ = create_token(leaver, make_agent(team).agent)

    assert remove_member(owner, leaver.user).agent_tokens == [made]

    make_member(team, "owner", username=leaver.user.username)
    assert api.get("notes/").status_code == 401
    assert AuditEntry.objects.get(target_id=made.pk).actor_name == leaver.user.username


@pytest.mark.parametrize("model", [User, Team])
def test_users_and_teams_are_never_deleted(member, model):
    with pytest.raises(DatabaseError, match="Cannot delete"), transaction.atomic():
        model.objects.all()._raw_delete("default")


def test_an_invitation_works_once_and_signing_in_is_logged(team, owner):
    form = {"username": "newcomer", "role": "auditor", "has_seat": "on"}
    link = signed_in(owner).post(page_url(team, "member_invite"), form).context["secret"]
    browser, invited = Client(), '<span class="badge amber">Invited</span>'
    assert invited in signed_in(owner).get(page_url(team, "members")).text
    browser.post(browser.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert invited not in signed_in(owner).get(page_url(team, "members")).text
    assert "has been used" in Client().get(link, follow=True).text

    home = browser.post("/admin/login/", {"username": "newcomer", "password": PASSWORD}, follow=True)
    assert home.context["team"] == team
    assert AuditEntry.objects.filter(action="member.signed_in", actor_user__username="newcomer").count() == 1


def test_an_owner_cannot_take_over_an_account_that_reaches_another_team(team, owner):
    link = invite(owner, "shared", "member")
    user = make_member(make_team(), "owner", username="shared").user
    assert "has been used" in Client().get(link, follow=True).text
    with pytest.raises(Conflict):
        issue_password_link(owner, user)


def test_failed_sign_ins_are_throttled(member, client):
    member.user.set_password(PASSWORD)
    member.user.save()
    for password in ["wrong"] * 5 + [PASSWORD]:
        response = client.post("/admin/login/", {"username": member.user.username, "password": password})
    assert (response.status_code, "Too many attempts" in response.text) == (429, True)


def test_a_superuser_administers_teams_but_sees_content_only_through_a_seat(team, owner):
    make_note(team)
    root = make_member(make_team(), "owner")
    User.objects.filter(pk=root.user.pk).update(is_superuser=True)
    client = signed_in(root)
    assert client.get(page_url(team, "notes")).status_code == 404

    client.post("/admin/accounts/team/add/", {"slug": "fresh", "name": "Fresh", "owner": owner.user.pk})
    assert Team.objects.get(slug="fresh").memberships.get().user == owner.user
    refusal = client.post(f"/admin/accounts/user/{owner.user.pk}/change/", {"username": owner.user.username})
    assert "is the only Owner" in refusal.text
    for path in ("team/", f"team/{team.pk}/change/", "user/", "user/add/", f"user/{root.user.pk}/password/"):
        assert client.get(f"/admin/accounts/{path}").status_code == 200
        assert signed_in(owner).get(f"/admin/accounts/{path}").status_code == 403
    assert client.post(f"/admin/accounts/team/{team.pk}/delete/", {"post": "yes"}).status_code == 403
