import time
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.errors import SwitchedOff
from investigations.connectors.actions import add_connector
from memory.workspace import actions
from memory.workspace.models import Entry, Integration
from tests.database import tables_holding
from tests.factories import Api
from tests.secret_samples import SAMPLES
from tests.slack_server import SlackServer

CONTACTS = ["ann@example.com", "555 0100 123", SAMPLES[0].value]
UNREADABLE = {
    "private": {"is_private": True},
    "shared": {"is_ext_shared": True},
    "pending": {"is_pending_ext_shared": True},
    "unjoined": {"is_member": False},
}
OUTSIDERS = {
    "guest": {"is_restricted": True},
    "single": {"is_ultra_restricted": True},
    "robot": {"is_bot": True},
    "partner": {"team_id": "T0OTHER"},
}


def person(name, title="", **fields):
    profile = {"real_name": name, "title": title, "email": CONTACTS[0], "phone": CONTACTS[1]}
    return {"id": f"U{name}", "team_id": SlackServer.team_id, "real_name": name, "profile": profile} | fields


def channel(name, purpose="", **fields):
    return {"id": f"C{name}", "name": name, "is_member": True, "purpose": {"value": purpose}} | fields


@pytest.fixture
def slack(admin):
    contacts = f"Write to {CONTACTS[0]}, ring +1 {CONTACTS[1]}, or use {SAMPLES[0].text}"
    users = [person(f"{name}-person", **fields) for name, fields in OUTSIDERS.items()]
    users += [person("Ann", contacts), person("Bo", "SRE")]
    channels = [channel(f"{name}-room", **fields) for name, fields in UNREADABLE.items()]
    channels += [channel("general", "We sell books."), channel("ops", contacts)]
    message = {"type": "message", "user": "UAnn", "ts": f"{time.time():.6f}", "text": contacts}
    with SlackServer(users, channels, {row["id"]: [message] for row in channels}) as server:
        add_connector(admin, "slack", "Slack", server.url, {"token": server.token})
        yield server


def knowledge():
    return dict(Entry.objects.values_list("name", "body"))


def test_it_reads_only_what_it_may_and_stores_no_contact_details(admin, slack, model_server):
    model_server.always(f"A bookshop. Ask {CONTACTS[0]}.")
    slack.faults["users.list"] = [None, 429]
    slack.faults["conversations.history"] = [429]
    [scanned] = actions.scan(admin)

    assert scanned.error == ""
    assert {params["channel"] for _, params in slack.calls if "channel" in params} == {"Cgeneral", "Cops"}
    assert {params.get("types") for _, params in slack.calls} == {None, "public_channel"}
    entries = knowledge()
    assert all(part in entries["organization"] for part in ("A bookshop", "- Ann", "- Bo: SRE", "#ops"))
    assert "#general: We sell books." in entries["slack"]
    for word in (*CONTACTS, "-person", "private-room"):
        assert tables_holding(word) == set()
        assert word not in model_server.requests[0].text
    assert len(Api(admin, "read").get("knowledge/").json()["results"]) == 2


@pytest.mark.parametrize("method", ["users.list", "conversations.list"])
@pytest.mark.parametrize("fault", [500, "internal_error"])
def test_a_failure_half_way_keeps_the_old_entries_and_retries_within_the_hour(admin, slack, method, fault):
    actions.scan(admin)
    before = knowledge()
    slack.users.insert(0, person("Cy"))
    assert actions.scan(admin) == []

    with time_machine.travel(timezone.now() + timedelta(days=7, seconds=1)) as clock:
        slack.faults[method] = [None, *[fault] * 10]
        assert actions.scan(admin)[0].error
        assert knowledge() == before
        slack.faults.clear()
        clock.shift(timedelta(minutes=59))
        assert actions.scan(admin)[0].error == ""
    assert "- Cy" in knowledge()["organization"]


def test_the_switches(admin, slack, settings):
    settings.KNOWLEDGE_SCAN_MESSAGES = False
    actions.scan(admin)
    assert "conversations.history" not in dict(slack.calls)
    assert "We sell books." in knowledge()["organization"]
    settings.KNOWLEDGE_DISABLED = True
    assert not Entry.objects.visible_to(admin).exists()
    with pytest.raises(SwitchedOff):
        actions.scan(admin, force=True)


def test_every_connector_gets_an_entry_without_its_credential(admin):
    add_connector(admin, "loki", "Logs", "http://127.0.0.1:9", {"token": "zebulon-credential"})
    actions.scan(admin)
    assert "Logs is connected" in knowledge()[Integration.objects.get().name.lower()]
    assert tables_holding("zebulon") == set()
