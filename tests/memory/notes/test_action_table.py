"""Every status, action and role together, through both front ends."""

from itertools import product

import pytest

from accounts.links import page_url
from memory.notes.models import NoteVersion
from tests.factories import Api, make_agent, make_member, make_note, make_team, signed_in

ACTIONS = ["edit", "activate", "deprecate", "quarantine", "reactivate"]
EXPECTED = {
    "proposed": {"edit": "proposed", "quarantine": "quarantined", "activate": "active"},
    "active": {"edit": "active", "deprecate": "deprecated", "quarantine": "quarantined"},
    "deprecated": {"edit": "proposed", "quarantine": "quarantined", "activate": "active"},
    "quarantined": {"edit": "proposed", "reactivate": "active"},
}
# Who is refused, and how. The others may act.
REFUSED = {"member": 403, "auditor": 403, "agent": 403, "seatless owner": 404, "outsider": 404}


def holder_and_api(team, who):
    if who == "agent":
        agent = make_agent(team)
        return agent, Api(agent, "read", "report")
    person = make_member(make_team() if who == "outsider" else team, "owner")
    api = Api(person, "read", "review")
    api.root = f"/api/v1/teams/{team.slug}/"
    if who != "outsider":
        # The token keeps its review scope, so only the role can refuse it.
        role = who.split()[-1]
        make_member(team, "owner")
        person = make_member(team, role, has_seat="seatless" not in who, username=person.user.username)
    return person, api


def through_api(api, note, action):
    body = {"version": note.number, "seen_status": note.status, "title": f"Edited: {note.title}"}
    return api.post(f"notes/{note.note_id}/{'versions' if action == 'edit' else action}/", body)


def through_admin(client, note, action):
    form = {
        "seen": note.as_seen,
        "action": action,
        "title": f"Edited: {note.title}",
        "knowledge": note.knowledge,
    }
    url = (
        page_url(note.team, "note_edit", note.note_id)
        if action == "edit"
        else page_url(note.team, "note_decide")
    )
    return client.post(url, form)


@pytest.mark.parametrize(
    ("who", "front"),
    [pair for pair in product(["owner", "admin", *REFUSED], ["api", "admin"]) if pair != ("agent", "admin")],
)
def test_each_status_allows_its_actions_to_reviewers_alone(team, who, front):
    holder, api = holder_and_api(team, who)
    client = signed_in(holder) if front == "admin" else None
    for status, allowed in EXPECTED.items():
        note = None
        for action in ACTIONS:
            note = note or make_note(team, status=status)
            response = through_admin(client, note, action) if client else through_api(api, note, action)
            now = NoteVersion.objects.current().get(note=note.note_id)
            if who in REFUSED or action not in allowed:
                assert response.status_code == REFUSED.get(who, 302 if client else 409), (status, action)
                assert (now.number, now.status) == (1, status)
            else:
                assert response.status_code == (302 if client else 201 if action == "edit" else 200)
                assert (now.number, now.status) == (2 if action == "edit" else 1, allowed[action])
                note = None


@pytest.mark.parametrize("status", EXPECTED)
def test_buttons_and_the_api_offer_the_same_actions(team, admin, member, status):
    note = make_note(team, status=status)
    assert Api(admin, "read", "review").get(f"notes/{note.note_id}/").json()["actions"] == list(
        EXPECTED[status]
    )
    assert Api(member, "read").get(f"notes/{note.note_id}/").json()["actions"] == []
    for viewer, offered in ((admin, set(EXPECTED[status])), (member, set())):
        html = signed_in(viewer).get(page_url(team, "note", note.note_id)).text
        buttons = {action for action in ACTIONS if f'value="{action}"' in html or f'/{action}/"' in html}
        assert buttons == offered
