"""Sample rules and alerts. None starts a run, since the sample team has no live system to read."""

from datetime import timedelta

from django.utils import timezone

from accounts.actors import Actor
from investigations.intake.actions.deciding import decide_waiting
from investigations.intake.actions.receiving import receive_alerts
from investigations.intake.actions.rules import save_rule
from investigations.intake.models import Rule
from investigations.intake.payloads import IncomingAlert

_ALERTS = (
    ("SearchDiskFilling", "search", "warning", "A search node's disk is over 85% full."),
    ("IndexerLagging", "search-indexer", "warning", "The search index is 12 minutes behind."),
    ("CertificateExpiring", "storefront", "info", "The storefront's certificate expires in 20 days."),
)


def load(actor: Actor) -> None:
    save_rule(
        actor,
        None,
        name="Search warnings",
        conditions='severity="warning"\nservice=~"search.*"',
        mode=Rule.Mode.MANUAL,
        instruction="Check first whether a segment merge is running.",
    )
    alerts = [
        IncomingAlert(
            sender="alertmanager",
            fingerprint=name,
            firing="sample",
            title=name,
            summary=f"Sample: {summary}",
            labels={"alertname": name, "service": service, "severity": severity},
            started_at=timezone.now() - timedelta(hours=3 * number),
        )
        for number, (name, service, severity, summary) in enumerate(_ALERTS, start=1)
    ]
    receive_alerts(actor, alerts)
    decide_waiting(actor.team)
