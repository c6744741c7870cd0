import pytest

from accounts.actions.members import remove_member
from accounts.actions.teams import set_switches
from accounts.errors import Forbidden, NotFound
from accounts.links import page_url
from memory.incidents.actions import set_access, unlink_alert
from memory.incidents.models import Alert, Document, Incident
from memory.notes.models import NoteVersion
from tests.database import tables_holding
from tests.factories import Api, make_agent, make_incident, make_member, make_note, signed_in


@pytest.fixture
def api(team):
    return Api(make_agent(team), "read", "report")


def test_a_field_left_out_is_unchanged_and_alerts_only_add(api):
    retrospective = {"text": "# Outage\n\nIt broke.", "url": "https://wiki.example/1", "published": True}
    api.put("incidents/INC-1/", {"title": "Outage", "alerts": ["a"], "retrospective": retrospective})
    api.patch("incidents/INC-1/", {"alerts": ["b"], "slack_channel": "inc-1"})
    body = api.get("incidents/INC-1/").json()
    assert (body["title"], body["private"], body["alerts"]) == ("Outage", False, ["a", "b"])
    assert (body["retrospective"], body["slack_channel"]) == (retrospective, "inc-1")


def test_unstated_privacy_follows_the_switch(operator, api):
    set_switches(operator, {"private_by_default": True})
    api.put("incidents/quiet/", {"title": "t"})
    api.put("incidents/open/", {"title": "t", "private": False})
    assert dict(Incident.objects.values_list("key", "private")) == {"quiet": True, "open": False}


def test_a_write_to_a_hidden_incident_looks_like_any_other_and_only_links_alerts(team, api):
    make_incident(team, "hidden", title="Breach", private=True, alerts=["old"])
    body = {
        "title": "Mine",
        "private": False,
        "alerts": ["new"],
        "retrospective": {"text": "x", "published": True},
    }

    answers = [api.put(f"incidents/{key}/", body) for key in ("hidden", "fresh")]

    hidden, fresh = ({**answer.json(), "key": None, "started_at": None} for answer in answers)
    assert (answers[0].status_code, hidden) == (answers[1].status_code, fresh)
    incident = Incident.objects.get(key="hidden")
    assert (incident.title, incident.private, incident.documents.count()) == ("Breach", True, 0)
    assert {alert.key for alert in incident.alerts.all()} == {"old", "new"}
    assert api.get("incidents/hidden/").json() == api.get("incidents/missing/").json()


def test_a_grant_opens_the_incident_but_not_its_notes_or_its_privacy(team, owner, member):
    note = make_note(team, status="active")
    incident = make_incident(team, note.incident.key, private=True, alerts=["a"])
    assert not Alert.objects.visible_to(member).exists()
    with pytest.raises(NotFound):
        unlink_alert(member, incident, "a")

    signed_in(owner).post(page_url(team, "incident_access", incident.pk), {"user": member.user.pk})

    assert Incident.objects.visible_to(member).get() == incident
    assert Alert.objects.visible_to(member).exists()
    assert not NoteVersion.objects.visible_to(member).exists()
    assert Api(member, "report").patch(f"incidents/{incident.key}/", {"private": False}).status_code == 403
    with pytest.raises(Forbidden):
        unlink_alert(member, incident, "a")
    assert (
        Api(owner, "report").patch(f"incidents/{incident.key}/", {"private": False}).json()["private"]
        is False
    )


def test_a_grant_does_not_outlive_the_membership(team, owner, member):
    set_access(owner, make_incident(team, private=True), member.user, granted=True)
    remove_member(owner, member.user)
    assert not Incident.objects.visible_to(make_member(team, username=member.user.username)).exists()


def test_secrets_in_a_retrospective_are_not_stored(api):
    secret = "xoxb-" + "1234567890-" * 2 + "aB3dE6gH9jK2mN5pQ8sT1vW4"
    api.put(
        "incidents/i/", {"title": secret, "retrospective": {"text": f"We used {secret}.", "published": True}}
    )
    assert "[redacted]" in Document.objects.get().text
    assert not tables_holding(secret)


@pytest.mark.parametrize(
    ("retrospective", "status"),
    [({"text": "x", "url": "javascript:alert(1)"}, 400), ({"text": "x " * 3_000_000}, 413)],
)
def test_a_refused_write_stores_nothing(api, retrospective, status):
    assert api.put("incidents/i/", {"title": "t", "retrospective": retrospective}).status_code == status
    assert not Incident.objects.exists()
