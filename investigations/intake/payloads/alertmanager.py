"""Alertmanager's webhook, and Grafana's, which extends it."""

import json
import re
from typing import Any
from urllib.parse import parse_qs

from investigations.connectors.live.grafana import RULE_LABEL
from investigations.intake.payloads.values import (
    IncomingAlert,
    Labels,
    Link,
    Moment,
    Shape,
    Text,
    TooManyAlerts,
    identifier,
    parse,
    stamp,
)

# A real alert takes 500 bytes or more, so a body of the largest size holds no more than this.
MAX_ALERTS = 20_000
# Each costs the same to store, so a body of far smaller ones may hold fewer.
MAX_TINY_ALERTS, TINY_CHARACTERS = 2000, 100
_GRAFANA_RULE = re.compile(r"/alerting/(?:grafana/)?([\w-]{1,40})/(?:view|edit)")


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
    if isinstance(body, dict) and isinstance(alerts := body.get("alerts"), list):
        body = body | {"alerts": _distinct(alerts)}
    group = parse(_Group, body)
    return [_incoming(sender, alert, group.status) for alert in group.alerts]


def _distinct(alerts: list[Any]) -> list[Any]:
    advice = "Group by more labels, or set the sender's max_alerts."
    if len(alerts) > MAX_ALERTS:
        raise TooManyAlerts(f"The body has {len(alerts):,} alerts, and the limit is {MAX_ALERTS:,}. {advice}")
    distinct = {repr(alert): alert for alert in alerts}
    if len(distinct) > max(MAX_TINY_ALERTS, sum(map(len, distinct)) / TINY_CHARACTERS):
        raise TooManyAlerts(
            f"The body has {len(distinct):,} alerts that average under {TINY_CHARACTERS} characters, "
            f"and the limit for such is {MAX_TINY_ALERTS:,}. {advice}"
        )
    return list(distinct.values())


def _incoming(sender: str, alert: _Alert, group_status: str) -> IncomingAlert:
    # A group is "firing" while any of its alerts is, so the alert's own status comes first.
    resolved = (alert.status or group_status).lower() == "resolved"
    name = alert.labels.get("alertname", "")
    summary = alert.annotations.get("summary", "")
    # Also when Grafana sends through an Alertmanager of the team's own.
    linked = _GRAFANA_RULE.search(alert.generatorURL[:2000])
    rule = alert.ruleUID or (linked[1] if linked else "")
    extras = {
        "values": ", ".join(f"{query}={value}" for query, value in alert.values.items()),
        "dashboard_url": alert.panelURL or alert.dashboardURL,
        "rule_uid": rule,
    }
    details = alert.annotations.get("description") or alert.annotations.get("message", "")
    return IncomingAlert(
        sender=sender,
        fingerprint=identifier(alert.fingerprint or json.dumps(alert.labels, sort_keys=True)),
        firing=stamp(alert.startsAt),
        title=name or summary or "Unnamed alert",
        resolved=resolved,
        summary=summary or details,
        expression=_expression(alert.generatorURL) or alert.annotations.get("expr", ""),
        url=alert.generatorURL,
        labels=alert.labels | ({RULE_LABEL: rule} if rule else {}),
        annotations={key: value for key, value in extras.items() if value} | alert.annotations,
        started_at=alert.startsAt,
        # A firing alert may carry the time at which it would expire.
        ended_at=alert.endsAt if resolved else None,
        start_wanders=sender == "grafana",
    )


def _expression(generator_url: str) -> str:
    """Prometheus and its relatives put the rule's expression in the link to their graph page."""
    query = parse_qs(generator_url.partition("?")[2].partition("#")[0])
    return query.get("g0.expr", [""])[0].replace("\x00", "")
