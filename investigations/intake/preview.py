"""What a rule would have done with the alerts that the team really had."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from accounts.actors import Actor
from investigations.intake.models import Decision, Rule
from investigations.intake.rules import cooldown_group, first_unmet, matchable
from memory.incidents.models import Alert

DAYS = 90
SHOWN = 20


@dataclass
class Preview:
    alerts: int = 0
    matching: int = 0
    taken_earlier: int = 0
    in_cooldown: int = 0
    latest: list[Alert] = field(default_factory=list)

    @property
    def left(self) -> int:
        """The matches that this rule would decide, outside a cooldown."""
        return self.matching - self.taken_earlier - self.in_cooldown


def preview(actor: Actor, rule: Rule) -> Preview:
    """`rule` need not be saved. A new one goes ahead of all others."""
    rules = list(Rule.objects.visible_to(actor))
    earlier = [
        each for each in rules[: rules.index(rule) if rule in rules else 0] if each.mode != Rule.Mode.PAUSED
    ]
    rows = (
        Decision.objects.visible_to(actor)
        .filter(alert__started_at__gte=timezone.now() - timedelta(days=DAYS))
        .order_by("alert__started_at")
        .values_list(
            "alert", "alert__labels", "alert__name", "alert__sender", "alert__started_at", "fingerprint"
        )
    )
    result = Preview()
    matched: list[UUID] = []
    last_run: dict[str, datetime] = {}
    cooldown = timedelta(minutes=rule.cooldown_minutes if rule.mode != Rule.Mode.MANUAL else 0)
    for alert_id, stored, name, sender, started_at, fingerprint in rows.iterator():
        result.alerts += 1
        labels = matchable(stored, name, sender)
        if first_unmet(rule.parsed_conditions, labels):
            continue
        matched.append(alert_id)
        group = cooldown_group(rule.cooldown_by, labels, fingerprint)
        if any(not first_unmet(each.parsed_conditions, labels) for each in earlier):
            result.taken_earlier += 1
        elif group in last_run and started_at - last_run[group] < cooldown:
            result.in_cooldown += 1
        else:
            last_run[group] = started_at
    result.matching = len(matched)
    result.latest = list(Alert.objects.filter(pk__in=matched[-SHOWN:]).order_by("-started_at"))
    return result
