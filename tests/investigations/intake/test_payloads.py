import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from investigations.intake.payloads import ALERT_READERS, BadPayload, deploy
from investigations.intake.payloads.datadog import TEMPLATE
from tests.investigations.intake import payloads
from tests.investigations.intake.payloads import alert, group

TEN = datetime(2026, 3, 1, 10, tzinfo=UTC)


def read(sender, body):
    return ALERT_READERS[sender](body)


def test_alertmanager_alert():
    [got] = read("alertmanager", group(alert()))
    assert (got.title, got.fingerprint, got.firing) == ("CheckoutErrors", "5a1c", "20260301T100000Z")
    assert got.expression == payloads.EXPRESSION
    assert got.summary == "Checkout is failing"
    assert got.started_at == TEN.replace(microsecond=123456)
    assert (got.resolved, got.ended_at) == (False, None)


def test_each_alert_has_its_own_status():
    ended = alert(status="resolved", endsAt="2026-03-01T12:30:00+02:00")
    firing, resolved = read("alertmanager", group(alert(endsAt="2026-03-01T10:04:00Z"), ended))
    assert (firing.resolved, firing.ended_at) == (False, None)
    assert (resolved.resolved, resolved.ended_at) == (True, TEN.replace(minute=30))


@pytest.mark.parametrize("sender", ["alertmanager", "grafana"])
@pytest.mark.parametrize("field", list(alert()))
def test_any_field_may_be_missing_or_null(sender, field):
    missing = {name: value for name, value in alert().items() if name != field}
    first, second = read(sender, {"alerts": [missing, missing | {field: None}]})
    assert first == second
    assert first.title
    assert first.fingerprint


def test_without_a_fingerprint_the_labels_identify_an_alert():
    bodies = [{"labels": labels} for labels in ({"a": "1", "b": "2"}, {"b": "2", "a": "1"}, {"a": "2"})]
    one, same, other = read("alertmanager", group(*bodies))
    assert one.fingerprint == same.fingerprint != other.fingerprint


def test_grafana_extras():
    extras = {"values": {"A": 12.5}, "ruleUID": "r1", "panelURL": "https://grafana.example/d/1"}
    got, bare = read("grafana", group(alert(**extras), alert(values=None), version="1"))
    assert got.annotations["values"] == "A=12.5"
    assert got.annotations["dashboard_url"] == "https://grafana.example/d/1"
    assert "values" not in bare.annotations


def test_text_is_made_storable_and_links_are_only_http():
    [got] = read("alertmanager", group(alert("a\x00b\ud800", generatorURL="javascript:alert(1)")))
    assert (got.title, got.url) == ("ab\ufffd", "")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "the body: expected a JSON object"),
        ({}, "alerts"),
        (group(alert(), alert(starts="soon")), "alerts.1.startsAt"),
    ],
)
def test_a_wrong_body_names_the_place(body, message):
    with pytest.raises(BadPayload, match=message):
        read("alertmanager", body)


def test_pagerduty_incident_through_its_life():
    [opened] = read("pagerduty", payloads.pagerduty())
    assert (opened.title, opened.incident, opened.resolved) == ("Checkout is down", "Q1W2E3", False)
    assert opened.labels == {"service": "checkout", "urgency": "high", "severity": "critical"}
    [raised] = read("pagerduty", payloads.pagerduty("incident.priority_updated", priority={"summary": "P1"}))
    assert raised.labels["priority"] == "P1"
    [closed] = read("pagerduty", payloads.pagerduty("incident.resolved", status="resolved"))
    assert closed.resolved


@pytest.mark.parametrize(
    "event",
    [
        {"event_type": "pagey.ping", "data": {"type": "ping", "message": "Hello"}},
        {"event_type": "service.updated", "data": {"id": "S1", "type": "service"}},
        {"event_type": "incident.annotated", "data": {"id": "N1", "type": "incident_note"}},
        {"event_type": "incident.something_new", "data": ["odd"]},
        {"id": "E1"},
    ],
)
def test_other_pagerduty_events_are_accepted_and_give_nothing(event):
    assert read("pagerduty", {"event": event}) == []


def test_datadog_notice():
    assert payloads.datadog().keys() == json.loads(TEMPLATE).keys()
    [got] = read("datadog", payloads.datadog())
    assert (got.title, got.started_at, got.firing) == ("[shop] Too many errors", TEN, "778899")
    assert got.labels == {
        "severity": "critical",
        "priority": "P2",
        "env": "prod",
        "team": "shop",
        "service": "checkout",
    }
    [warned] = read("datadog", payloads.datadog(alert_transition="Warn"))
    [recovered] = read("datadog", payloads.datadog(alert_transition="Recovered"))
    assert warned.labels["severity"] == "warning"
    assert (recovered.resolved, recovered.fingerprint) == (True, got.fingerprint)


def test_datadog_variables_left_unfilled_count_as_missing():
    [got] = read("datadog", json.loads(TEMPLATE) | {"alert_id": 7})
    assert (got.title, got.expression, got.started_at) == ("Datadog monitor 7", "", None)
    with pytest.raises(BadPayload, match="published template"):
        read("datadog", {"text": "hello"})


@pytest.mark.parametrize(
    "timestamp", [1772359200, "1772359200", "2026-03-01T11:00:00+01:00", "2026-03-01 10:00:00"]
)
def test_deploy_times(timestamp):
    assert deploy.read({"service": "checkout", "timestamp": timestamp}).timestamp == TEN


KEYS = st.sampled_from(
    [*alert(), *payloads.datadog(), "alerts", "event", "event_type", "data", "id", "service"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8) | st.just("incident.triggered"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(JSON)
def test_any_json_is_read_or_refused(value):
    bodies = [
        value,
        group(value),
        {"event": value},
        payloads.pagerduty(service=value),
        payloads.datadog(date=value),
    ]
    for reader in ALERT_READERS.values():
        for body in bodies:
            try:
                alerts = reader(body)
            except BadPayload:
                continue
            assert all(each.title and each.fingerprint for each in alerts)
