import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client

from accounts.actors import Actor
from accounts.links import page_url
from investigations.connectors.live.webhook import sign
from investigations.connectors.models import Deploy
from investigations.connectors.registry import sources_for
from investigations.connectors.tools.failures import NotCovered
from investigations.connectors.tools.sources import Focus, Window
from investigations.intake.actions.deciding import decide_waiting
from investigations.intake.actions.receiving import set_signing_secret
from investigations.intake.models import Decision, SigningSecret
from investigations.intake.payloads.alertmanager import read_grafana
from investigations.pipeline.models import Investigation
from memory.incidents.actions import save_incident
from memory.incidents.models import Alert, Incident
from tests.factories import Api, make_agent, make_incident, make_team, make_token, signed_in
from tests.investigations.intake import payloads
from tests.investigations.intake.payloads import alert, group

SECRET = "-".join(["a", "long", "signing", "phrase"])
KEY = "alertmanager-5a1c-20260301T100000Z"
BODIES = {
    "alertmanager": group(alert()),
    "grafana": group(alert(), version="1"),
    "pagerduty": payloads.pagerduty(),
    "datadog": payloads.datadog(),
}
SIGNATURES = {
    "grafana": lambda digest: {"X-Grafana-Alerting-Signature": digest},
    "pagerduty": lambda digest: {"X-PagerDuty-Signature": f"v1=00,v1={digest}"},
    "deploy": lambda digest: {"X-Opslore-Signature": digest},
}


@pytest.fixture
def api(team):
    return Api(make_agent(team), "read", "report")


def post(team, sender, body, headers):
    path = f"/api/v1/teams/{team.slug}/webhooks/{sender}/"
    return Client().post(path, body, content_type="application/json", headers=headers)


@pytest.mark.parametrize("sender", BODIES)
def test_repeats_make_one_alert_and_one_run(team, api, sender):
    for _ in range(2):
        [key] = api.post(f"webhooks/{sender}/", BODIES[sender]).json()["alerts"]
        decide_waiting(team)
    [listed] = api.get("alerts/").json()["results"]
    assert (listed["key"], listed["sender"], listed["labels"]["service"]) == (key, sender, "checkout")
    assert listed["decision"]["result"] == "investigated"
    assert Investigation.objects.get().actor_kind == "system"
    assert api.post("investigations/", {"subject": {"alert": key}}).status_code == 202


@pytest.mark.parametrize("body", [BODIES["alertmanager"], group({"labels": {"severity": "critical"}})])
def test_one_payload_three_times_at_once(transactional_db, broker, body):
    team = make_team()
    headers = {"Authorization": f"Bearer {make_token(make_agent(team), 'report')}"}
    together = Barrier(3)

    def deliver(_):
        together.wait()
        try:
            status = post(team, "alertmanager", body, headers).status_code
            together.wait()
            decide_waiting(team)
            return status
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(deliver, range(3))) == [200] * 3
    assert (Alert.objects.count(), Investigation.objects.count()) == (1, 1)


def test_a_late_repeat_does_not_undo_a_resolution(api):
    ended = alert(status="resolved", endsAt="2026-03-01T10:30:00Z")
    for body in (alert(), ended, alert()):
        api.post("webhooks/alertmanager/", group(body))
    stored = Alert.objects.get()
    assert (stored.key, stored.status, stored.ended_at.minute) == (KEY, "resolved", 30)


def test_without_a_start_time_an_alert_lasts_until_it_resolves(api):
    statuses = ("firing", "firing", "resolved", "resolved", "firing")
    keys = [
        api.post("webhooks/grafana/", group(alert(starts=None, status=each))).json()["alerts"]
        for each in statuses
    ]
    assert keys[:4] == [keys[0]] * 4
    assert list(Alert.objects.order_by("created_at").values_list("status", flat=True)) == [
        "resolved",
        "firing",
    ]


def test_grafana_resolves_under_another_start_and_fires_again_under_the_same(api):
    def send(**fields):
        [key] = api.post("webhooks/grafana/", group(alert(**fields))).json()["alerts"]
        return key, Alert.objects.get(key=key).status

    def resolve(at):
        return send(status="resolved", starts=at, endsAt=at)

    first, _ = send()
    assert resolve("2026-03-01T10:05:00Z") == (first, "resolved")
    second, status = send()
    assert (second != first, status) == (True, "firing")
    assert resolve("2026-03-01T10:05:00Z") == (first, "resolved")
    assert send() == (second, "firing")
    assert resolve("2026-03-01T10:09:00Z") == (second, "resolved")
    assert list(Decision.objects.values_list("result", flat=True)) == ["pending"] * 2


def test_a_reopened_incident_fires_again_in_whatever_order_its_events_come(api):
    def send(event, minute):
        body = payloads.pagerduty(f"incident.{event}")
        body["event"]["occurred_at"] = f"2026-03-01T10:{minute}:00Z"
        api.post("webhooks/pagerduty/", body)
        return Alert.objects.get().status[0]

    events = [("triggered", 10), ("resolved", 20), ("acknowledged", 15), ("reopened", 30), ("resolved", 20)]
    events += [("resolved", 40), ("reopened", 30)]
    assert "".join(send(*event) for event in events) == "frrffrr"


def test_each_pagerduty_subscription_has_its_own_secret(team, admin):
    body, page = json.dumps(BODIES["pagerduty"]).encode(), page_url(team, "webhooks") + "?sender=pagerduty"

    def statuses():
        signed = (SIGNATURES["pagerduty"](sign(SECRET + end, body)) for end in "abc")
        return [post(team, "pagerduty", body, headers).status_code for headers in signed]

    browser = signed_in(admin)
    for end in "ab":
        browser.post(page, {"secret": SECRET + end})
    assert statuses() == [200, 200, 401]
    assert browser.get(page).text.count('name="remove"') == 2
    browser.post(page, {"remove": SigningSecret.objects.earliest("created_at").pk})
    assert statuses() == [401, 200, 401]


def test_an_address_without_its_last_slash_loses_nothing(api):
    for sender, body in (BODIES | {"deploy": {"service": "checkout"}}).items():
        assert api.post(f"webhooks/{sender}", body).status_code == 200
    assert (Alert.objects.count(), Deploy.objects.count()) == (4, 1)


def test_too_many_alerts_are_refused_by_their_limit(api):
    response = api.post("webhooks/alertmanager/", group(*[{}] * 100_000))
    assert (response.status_code, "limit is 20,000" in response.json()["detail"]) == (413, True)
    assert len(api.post("webhooks/alertmanager/", group(*[{}] * 20_000)).json()["alerts"]) == 1


def test_a_body_holds_fewer_alerts_if_they_are_far_smaller_than_real_ones(api):
    response = api.post("webhooks/grafana/", group(*({"labels": {"a": number}} for number in range(2001))))
    assert (response.status_code, "limit for such is 2,000" in response.json()["detail"]) == (413, True)
    assert len(read_grafana(group(*(alert(fingerprint=str(number)) for number in range(2001))))) == 2001


def test_an_alert_that_a_client_named_first_is_filled_in(team, api):
    incident = make_incident(team, alerts=[KEY])
    api.post("webhooks/alertmanager/", BODIES["alertmanager"])
    stored = incident.alerts.get()
    assert (stored.name, stored.expression, stored.decision.result) == (
        "CheckoutErrors",
        payloads.EXPRESSION,
        "pending",
    )


def test_a_group_costs_the_same_queries_whatever_its_size(api, django_assert_max_num_queries):
    for status in ("firing", "resolved"):
        body = group(*(alert(fingerprint=str(number), status=status) for number in range(300)))
        with django_assert_max_num_queries(14):
            assert len(api.post("webhooks/alertmanager/", body).json()["alerts"]) == 300
        assert Alert.objects.filter(status=status, decision__isnull=False).count() == 300
    with django_assert_max_num_queries(4):
        assert len(api.get("alerts/", {"page_size": 500}).json()["results"]) == 300


def test_a_pagerduty_incident_is_an_incident_and_follows_the_privacy_default(team, api):
    type(team).objects.update(private_by_default=True)
    assert api.post("webhooks/pagerduty/", BODIES["pagerduty"]).status_code == 200
    assert (
        api.post("webhooks/pagerduty/", payloads.pagerduty("incident.resolved", title="Renamed")).status_code
        == 200
    )
    incident = Incident.objects.get(key="Q1W2E3", private=True, title="Checkout is down")
    assert incident.alerts.get().status == "resolved"
    assert api.get("alerts/").json()["results"] == []
    save_incident(Actor.operator(team), "Q1W2E3", private=False)
    assert api.get("alerts/", {"sender": "pagerduty"}).json()["results"][0]["incidents"] == ["Q1W2E3"]


def test_an_unknown_event_type_is_accepted(api):
    response = api.post("webhooks/pagerduty/", {"event": {"event_type": "pagey.ping", "data": {}}})
    assert (response.status_code, response.json()) == (200, {"alerts": []})


@pytest.mark.parametrize("sender", SIGNATURES)
def test_signatures(team, operator, sender):
    body = json.dumps(BODIES.get(sender, {"service": "checkout"})).encode()
    good, bad = (SIGNATURES[sender](sign(secret, body)) for secret in (SECRET, "another"))
    token = {"Authorization": f"Bearer {make_token(make_agent(team), 'report')}"}
    unset = post(team, sender, body, good)
    set_signing_secret(operator, sender, SECRET)
    refused = [
        post(team, sender, body, bad),
        post(team, sender, body + b" ", good),
        post(make_team(), sender, body, good),
    ]
    for response in [unset, post(team, sender, body, bad | token), *refused]:
        assert (response.status_code, response.json()) == (401, unset.json())
    assert post(team, sender, body, {}).status_code == 401
    assert Alert.objects.count() + Deploy.objects.count() == 0
    assert post(team, sender, body, good).status_code == 200
    assert Alert.objects.count() + Deploy.objects.count() == 1
    assert SECRET not in SigningSecret.objects.get().ciphertext
    set_signing_secret(operator, sender, "")
    assert [post(team, sender, body, headers).status_code for headers in (good, bad | token)] == [401, 200]


def test_tokens(team):
    agent = make_agent(team)
    basic = base64.b64encode(f"any:{make_token(agent, 'report')}".encode()).decode()
    offered = [
        f"Basic {basic}",
        "Basic ???é",
        f"Bearer {make_token(agent, 'read')}",
        f"Bearer {make_token(make_agent(make_team()), 'report')}",
    ]
    statuses = [post(team, "alertmanager", group(), {"Authorization": each}).status_code for each in offered]
    assert statuses == [200, 401, 403, 404]


def test_past_the_rate_limit_a_sender_is_told_to_retry(api, settings):
    settings.RATE_LIMIT = 0
    response = api.post("webhooks/alertmanager/", group())
    assert (response.status_code, "Retry-After" in response) == (503, True)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff", b"[" * 100, b'{"alerts": [1]}', b'{"alerts": ' + b"1" * 5000 + b"}"]
)
def test_a_bad_body_gets_a_clear_400(api, body):
    response = api.post("webhooks/alertmanager/", body)
    assert (response.status_code, response.json()["code"]) == (400, "invalid")


def test_secrets_in_an_alert_are_redacted(api):
    secret = "gh" + "p_" + "Zx81Qm4Lk0Pw7Rt5Yb2Nc9Vd3Hf6Js1Ga8Ue"
    api.post(
        "webhooks/alertmanager/",
        group(alert(labels={"target": secret}, annotations={"summary": f"a {secret}"})),
    )
    assert secret not in api.get("alerts/").content.decode()


def test_deploys_become_a_change_feed(team, api):
    assert sources_for(team) == {}
    now = int(time.time())
    deploy = {
        "service": "checkout",
        "ref": "v2",
        "summary": "Smaller pool",
        "environment": "prod",
        "timestamp": now,
    }
    assert len({api.post("webhooks/deploy/", deploy).json()["id"] for _ in range(2)}) == 1
    assert api.post("webhooks/deploy/", {"ref": "v3"}).status_code == 400
    api.post("webhooks/deploy/", deploy | {"environment": "staging"})
    [feed] = sources_for(team).values()

    def changes(start, end):
        return feed.changes(Window(start, end), Focus(end, Window(start, end))).items

    assert changes(now - 60, now + 60) == [
        (now, "checkout", "deploy", "v2", "Smaller pool (prod)", "", "prod")
    ]
    assert changes(now + 60, now + 120) == []
    with pytest.raises(NotCovered):
        changes(now - 120, now - 60)
    assert not Decision.objects.exists()
