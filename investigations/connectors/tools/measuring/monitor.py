"""The alerting signal itself, and how the monitor's threshold fits it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from investigations.connectors.tools import wording
from investigations.connectors.tools.measuring import metrics, shifts
from investigations.connectors.tools.measuring.metrics import Gauge
from investigations.connectors.tools.measuring.survey import Finding, strongest
from investigations.connectors.tools.readings import MonitorFit
from investigations.connectors.tools.sources import Focus, Kind

HEALTH = (Kind.LATENCY, Kind.ERRORS, Kind.SUCCESS)


def watched(everything: Sequence[Gauge], focus: Focus) -> list[Gauge]:
    """The metric that the monitor names or, if it names none, the health of the alerting service."""
    own = [gauge for gauge in everything if focus.service in (None, gauge.service)]
    named = [gauge for gauge in own if gauge.metric == focus.metric]
    if named or focus.service is None:
        return named
    return [gauge for gauge in own if gauge.meaning.kind in HEALTH and not gauge.meaning.outbound]


def measure(gauges: Sequence[Gauge], focus: Focus) -> list[Finding]:
    groups: defaultdict[tuple[str, str], list[Gauge]] = defaultdict(list)
    for gauge in gauges:
        groups[gauge.service, gauge.metric].append(gauge)
    return strongest(
        finding
        for group in groups.values()
        for direction in metrics.directions(group[0].meaning)
        if (finding := metrics.measure(group, direction, focus))
    )


def fit(gauges: Sequence[Gauge], focus: Focus) -> MonitorFit | None:
    """`gauges` must be exactly what the monitor compares with its threshold."""
    if focus.threshold is None:
        return None
    crossed, normally = False, []
    for gauge in gauges:
        normal = shifts.normal_part(gauge.times, gauge.values, focus)
        sign = -1 if _fires_below(gauge, float(np.median(normal)), focus.threshold, focus.expression) else 1
        near = gauge.values[shifts.near_alert(gauge.times, focus)]
        crossed = crossed or bool((sign * near >= sign * focus.threshold).any())
        normally.append(float(np.mean(sign * normal > sign * focus.threshold)))
    return MonitorFit(
        metric=gauges[0].metric, threshold=focus.threshold, crossed=crossed, normally_crossed=max(normally)
    )


def describe(found: MonitorFit, unit: str) -> str:
    threshold = f"the monitor's threshold of {wording.quantity(found.threshold, unit)}"
    if not found.crossed:
        return f"It did not reach {threshold} around the time that the alert fired."
    if not found.normally_crossed:
        return f"It crossed {threshold}, which it normally does not."
    return f"It crossed {threshold}, as it did for {found.normally_crossed:.0%} of the normal period before."


def _fires_below(gauge: Gauge, normal: float, threshold: float, expression: str | None) -> bool:
    if comparisons := re.findall(r"[<>]", expression or ""):
        return comparisons[-1] == "<"
    ways = metrics.directions(gauge.meaning)
    return threshold < normal if len(ways) > 1 else ways == ("down",)
