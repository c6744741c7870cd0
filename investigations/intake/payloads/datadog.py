"""Datadog's webhook, whose body is the template that we publish."""

import json
import re
from typing import Any

from pydantic import model_validator

from investigations.intake.payloads.values import (
    BadPayload,
    IncomingAlert,
    Link,
    Moment,
    Shape,
    Text,
    identifier,
    parse,
)

TEMPLATE = json.dumps(
    {
        "alert_id": "$ALERT_ID",
        "alert_cycle_key": "$ALERT_CYCLE_KEY",
        "alert_transition": "$ALERT_TRANSITION",
        "alert_metric": "$ALERT_METRIC",
        "alert_query": "$ALERT_QUERY",
        "alert_scope": "$ALERT_SCOPE",
        "alert_priority": "$ALERT_PRIORITY",
        "title": "$EVENT_TITLE",
        "message": "$TEXT_ONLY_MSG",
        "tags": "$TAGS",
        "date": "$DATE",
        "link": "$LINK",
    },
    indent=2,
)

# Datadog starts a title with the state and scope: "[P1] [Triggered on {host:a}] Disk is full".
_TITLE_PREFIX = re.compile(r"^(\[(P\d|(Re-)?(Triggered|Warn|No data|Recovered)[^\]]*)\]\s*)+", re.IGNORECASE)


class _Notice(Shape):
    alert_id: Text = ""
    alert_cycle_key: Text = ""
    alert_transition: Text = ""
    alert_metric: Text = ""
    alert_query: Text = ""
    alert_scope: Text = ""
    alert_priority: Text = ""
    title: Text = ""
    message: Text = ""
    tags: Text = ""
    date: Moment = None
    link: Link = ""

    @model_validator(mode="before")
    @classmethod
    def _drop_unfilled(cls, data: Any) -> Any:
        """A variable that does not apply to an event can arrive as its own name."""
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if not re.fullmatch(r"\$[A-Z_]+", str(value))}


def read(body: Any) -> list[IncomingAlert]:
    notice = parse(_Notice, body)
    if not (notice.alert_id or notice.alert_cycle_key or notice.title):
        raise BadPayload("alert_id, alert_cycle_key and title are all missing: use the published template")
    transition = notice.alert_transition.lower()
    resolved = transition.startswith("recovered")
    title = _TITLE_PREFIX.sub("", notice.title) or f"Datadog monitor {notice.alert_id}".strip()
    severity = "warning" if "warn" in transition or "no data" in transition else "critical"
    labels = {"severity": severity, "priority": notice.alert_priority}
    labels |= _tags(notice.tags) | _tags(notice.alert_scope)
    annotations = {
        "metric": notice.alert_metric,
        "description": notice.message,
        "monitor_id": notice.alert_id,
    }
    return [
        IncomingAlert(
            sender="datadog",
            fingerprint=identifier(f"{notice.alert_id or title}\n{notice.alert_scope}"),
            firing=identifier(notice.alert_cycle_key),
            title=title,
            resolved=resolved,
            expression=notice.alert_query,
            url=notice.link,
            labels={name: value for name, value in labels.items() if value},
            annotations={name: value for name, value in annotations.items() if value},
            started_at=notice.date,
            ended_at=notice.date if resolved else None,
        )
    ]


def _tags(tags: str) -> dict[str, str]:
    pairs = (tag.strip().partition(":") for tag in tags.split(","))
    return {name: value for name, _, value in pairs if value}
