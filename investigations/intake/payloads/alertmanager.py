"""Alertmanager's webhook, and Grafana's, which extends it."""

import json
from typing import Any
from urllib.parse import parse_qs

from investigations.intake.payloads.values import (
    IncomingAlert,
    Labels,
    Link,
    Moment,
    Shape,
    Text,
    identifier,
    parse,
    stamp,
)


class _Alert(Shape):
    status: Text = ""
    labels: Labels = {}
    annotations: Labels = {}
    startsAt: Moment = None
    endsAt: Moment = None
    generatorURL: Link = ""
    fingerprint: Text = ""
    ruleUID: Text = ""
    values: Labels = {}
    dashboardURL: Link = ""
    panelURL: Link = ""


class _Group(Shape):
    status: Text = ""
    alerts: list[_Alert]


def read_alertmanager(body: Any) -> list[IncomingAlert]:
    return _read("alertmanager", body)


def read_grafana(body: Any) -> list[IncomingAlert]:
    return _read("grafana", body)


def _read(sender: str, body: Any) -> list[IncomingAlert]:
    group = parse(_Group, body)
    return [_incoming(sender, alert, group.status) for alert in group.alerts]


def _incoming(sender: str, alert: _Alert, group_status: str) -> IncomingAlert:
    # A group is "firing" while any of its alerts is, so the alert's own status comes first.
    resolved = (alert.status or group_status).lower() == "resolved"
    name = alert.labels.get("alertname", "")
    summary = alert.annotations.get("summary", "")
    extras = {
        "values": ", ".join(f"{query}={value}" for query, value in alert.values.items()),
        "dashboard_url": alert.panelURL or alert.dashboardURL,
        "rule_uid": alert.ruleUID,
    }
    details = alert.annotations.get("description") or alert.annotations.get("message", "")
    return IncomingAlert(
        sender=sender,
        fingerprint=identifier(alert.fingerprint or json.dumps(alert.labels, sort_keys=True)),
        firing=stamp(alert.startsAt),
        title=name or summary or "Unnamed alert",
        resolved=resolved,
        summary=summary or details,
        expression=_expression(alert.generatorURL),
        url=alert.generatorURL,
        labels=alert.labels,
        annotations={key: value for key, value in extras.items() if value} | alert.annotations,
        started_at=alert.startsAt,
        # A firing alert may carry the time at which it would expire.
        ended_at=alert.endsAt if resolved else None,
    )


def _expression(generator_url: str) -> str:
    """Prometheus and its relatives put the rule's expression in the link to their graph page."""
    query = parse_qs(generator_url.partition("?")[2].partition("#")[0])
    return query.get("g0.expr", [""])[0].replace("\x00", "")
