"""Webhook bodies, shaped as each sender documents them."""

from urllib.parse import urlencode

EXPRESSION = 'sum(rate(http_requests_total{job="checkout",code=~"5.."}[5m])) > 1'


def alert(name="CheckoutErrors", *, fingerprint="5a1c", starts="2026-03-01T10:00:00.123456789Z", **fields):
    labels = {"alertname": name, "service": "checkout", "severity": "critical"} | fields.pop("labels", {})
    return {
        "status": "firing",
        "labels": labels,
        "annotations": {"summary": "Checkout is failing", "description": "More than one error a second."},
        "startsAt": starts,
        "endsAt": "0001-01-01T00:00:00Z",
        "generatorURL": "http://prometheus.example/graph?" + urlencode({"g0.expr": EXPRESSION, "g0.tab": 1}),
        "fingerprint": fingerprint,
    } | fields


def group(*alerts, **fields):
    return {"version": "4", "status": "firing", "receiver": "opslore", "alerts": list(alerts)} | fields


def pagerduty(event_type="incident.triggered", **data):
    incident = {
        "id": "Q1W2E3",
        "type": "incident",
        "html_url": "https://pagerduty.example/incidents/Q1W2E3",
        "status": "triggered",
        "title": "Checkout is down",
        "service": {"id": "S1", "summary": "checkout", "type": "service_reference"},
        "teams": [],
        "priority": None,
        "urgency": "high",
    }
    event = {"id": "E1", "event_type": event_type, "occurred_at": "2026-03-01T10:00:00.500Z"}
    return {"event": event | {"data": incident | data}}


def datadog(**fields):
    return {
        "alert_id": "1234",
        "alert_cycle_key": "778899",
        "alert_transition": "Triggered",
        "alert_metric": "trace.http.request.errors",
        "alert_query": "avg(last_5m):sum:trace.http.request.errors{env:prod} by {service} > 5",
        "alert_scope": "service:checkout",
        "alert_priority": "P2",
        "title": "[P2] [Triggered on {service:checkout}] [shop] Too many errors",
        "message": "Errors are up.",
        "tags": "env:prod,monitor,team:shop",
        "date": "1772359200000",
        "link": "https://datadog.example/event/1",
    } | fields
