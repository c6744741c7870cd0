"""Which metrics have left their normal, and how much that matters."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from investigations.connectors.tools import wording
from investigations.connectors.tools.measuring import shifts
from investigations.connectors.tools.measuring.metric_names import Meaning, meaning
from investigations.connectors.tools.measuring.scales import between, log_between
from investigations.connectors.tools.measuring.shifts import Floats, Shift
from investigations.connectors.tools.measuring.survey import Finding, Survey, points, strongest
from investigations.connectors.tools.readings import Anomaly, Direction, Plot, Spread, Symptom
from investigations.connectors.tools.sources import Focus, Kind, Series

RESOURCES = (Kind.CPU, Kind.MEMORY, Kind.SATURATION)
PER_REQUEST = (Kind.LATENCY, Kind.ERRORS, Kind.SUCCESS, Kind.TRAFFIC)
LARGEST_VALUE = 1e100
SHAPES = {
    "step": "in one step",
    "ramp": "in a ramp",
    "spike": "in a spike that has passed",
    "flap": "and has flapped since",
    "steady_climb": "in a steady climb",
}


@dataclass(frozen=True)
class Gauge:
    """A series, cleaned and understood."""

    service: str
    metric: str
    instance: str | None
    meaning: Meaning
    times: Floats
    values: Floats

    def plot(self, focus: Focus, shift: Shift | None = None) -> Plot:
        start = min(focus.window.start, shift.onset if shift else np.inf) - 900
        shown = self.times >= start
        return Plot(
            service=self.service,
            label=self.metric + (f" on {self.instance}" if self.instance else ""),
            unit=self.meaning.unit,
            points=points(self.times[shown], self.values[shown]),
            onset=wording.moment(shift.onset) if shift else None,
            normal=shift.normal if shift else None,
        )


def gauges(series: Iterable[Series]) -> list[Gauge]:
    found = []
    for one in series:
        times, values = np.asarray(one.times, dtype=float), np.asarray(one.values, dtype=float)
        usable = np.abs(values) < LARGEST_VALUE
        times, first = np.unique(times[usable], return_index=True)
        values = values[usable][first]
        if _is_counter(one.metric, values):
            rises = np.diff(values)
            times, values = times[1:][rises >= 0], (rises / np.diff(times))[rises >= 0]
            sense = meaning(one.metric, one.kind, "a second")
        else:
            sense = meaning(one.metric, one.kind, one.unit)
        if len(times):
            found.append(Gauge(one.service, one.metric, one.instance, sense, times, values))
    return found


def survey(everything: Sequence[Gauge], focus: Focus) -> Survey:
    judged = [gauge for gauge in everything if shifts.can_judge(gauge.times, focus)]
    # Where a resource is also given as a share of its limit, that share is the one that matters.
    bounded = {(g.service, g.meaning.kind, g.meaning.host) for g in judged if g.meaning.ceiling}
    groups: defaultdict[tuple[str, str], list[Gauge]] = defaultdict(list)
    for gauge in judged:
        sense = gauge.meaning
        twin = sense.kind in (Kind.CPU, Kind.MEMORY) and (gauge.service, sense.kind, sense.host) in bounded
        if sense.ceiling or not twin:
            groups[gauge.service, gauge.metric].append(gauge)
    rates = _request_rates(judged)
    usual_rate = float(np.median(list(rates.values()))) if rates else 1.0
    busiest = max(rates.values(), default=0.0)
    findings = [
        finding
        for (service, _), group in groups.items()
        for direction in directions(group[0].meaning)
        if (finding := measure(group, direction, focus, rates.get(service, usual_rate), busiest))
    ]
    costed = [
        _costed(finding, groups, rates.get(finding.anomaly.service, usual_rate))
        for finding in strongest(findings)
    ]
    examined = sorted({gauge.service for gauge in judged})
    return Survey(costed, examined, f"{len(judged):,} series")


def directions(sense: Meaning) -> tuple[Direction, ...]:
    """The ways in which a metric moves when something is wrong."""
    if sense.kind == Kind.SUCCESS or (sense.remaining and sense.kind in RESOURCES):
        return ("down",)
    return ("up", "down") if sense.kind in (Kind.TRAFFIC, Kind.OTHER) else ("up",)


def measure(
    group: Sequence[Gauge], direction: Direction, focus: Focus, rate: float = 1.0, busiest: float = 0.0
) -> Finding | None:
    """One metric of one service, with a gauge for each instance. `rate` is the service's request rate."""
    moved = [
        (_size(gauge, direction, shift) * shift.certainty, gauge, shift)
        for gauge in group
        if (shift := _shift(gauge, direction, focus))
    ]
    if not moved:
        return None
    strength, gauge, shift = max(moved, key=lambda item: item[0])
    affected = [other.instance or "" for size, other, _ in moved if size >= strength / 3]
    spread: Spread | None = None
    if len(group) > 1:
        spread = "fleet" if len(affected) > 0.7 * len(group) else "one" if len(affected) == 1 else "some"
    sense, onset = gauge.meaning, wording.moment(shift.onset)
    text = (
        f"{wording.code(gauge.metric)} of {gauge.service} {'rose' if direction == 'up' else 'fell'} from "
        f"{wording.quantity(shift.normal, sense.unit)} to {wording.quantity(shift.now, sense.unit)} "
        f"{'from' if shift.shape in ('ramp', 'steady_climb') else 'at'} {wording.clock(onset)}, "
        f"{SHAPES[shift.shape]}"
    )
    if spread:
        which = "" if spread == "fleet" else f" ({wording.listed(affected)})"
        text += f", on {len(affected)} of {len(group)} instances{which}"
    if busiest and sense.kind in PER_REQUEST:
        # Figures about requests swing wildly where there are hardly any.
        strength *= 0.25 + 0.75 * log_between(rate / busiest, 0.005, 0.08)
    excess = abs(shift.now - shift.normal) / (1000 if sense.unit == "ms" else sense.ceiling or 1)
    anomaly = Anomaly(
        service=gauge.service,
        symptom=symptom(sense),
        signal=gauge.metric,
        direction=direction,
        subject=gauge.metric,
        normal=shift.normal,
        now=shift.now,
        strength=round(strength, 3),
        impact=excess * sense.reach * rate * len(affected) / len(group),
        onset=onset,
        shape=shift.shape,
        spread=spread,
        instances=[] if spread in (None, "fleet") else affected[:10],
        text=f"{text}.",
    )
    return Finding(anomaly, gauge.plot(focus, shift))


def _costed(finding: Finding, groups: Mapping[tuple[str, str], list[Gauge]], rate: float) -> Finding:
    """A percentile shows slowness best, but only a mean says how much time requests lose in all."""
    anomaly = finding.anomaly
    if anomaly.symptom != Symptom.LATENCY:
        return finding
    for (service, _), group in groups.items():
        sense = group[0].meaning
        if service == anomaly.service and sense.mean and symptom(sense) == Symptom.LATENCY:
            sides = [np.split(g.values, [np.searchsorted(g.times, anomaly.onset.timestamp())]) for g in group]
            rises = [
                after.mean() - np.median(before) for before, after in sides if before.size and after.size
            ]
            if rises:
                lost = max(0.0, float(np.mean(rises))) / (1000 if sense.unit == "ms" else 1)
                return Finding(anomaly.model_copy(update={"impact": lost * rate}), finding.plot)
    return finding


def _is_counter(metric: str, values: Floats) -> bool:
    """Named as a running total, and rising but for the odd reset."""
    if not metric.endswith(("_total", "_count", "_sum")) or len(values) < 4:
        return False
    rises = np.diff(values)
    return bool((rises > 0).sum() >= max(3, 10 * (rises < 0).sum()))


def _request_rates(judged: Sequence[Gauge]) -> dict[str, float]:
    by_metric: defaultdict[tuple[str, str], float] = defaultdict(float)
    for gauge in judged:
        if gauge.meaning.kind == Kind.TRAFFIC and not gauge.meaning.outbound:
            by_metric[gauge.service, gauge.metric] += max(0.0, float(np.median(gauge.values)))
    return {service: rate for (service, _), rate in by_metric.items()}


def symptom(sense: Meaning) -> Symptom:
    if sense.host and sense.kind != Kind.OTHER:
        return Symptom.HOST
    if sense.kind == Kind.LATENCY and sense.outbound:
        return Symptom.CALL_LATENCY
    return Symptom.ERRORS if sense.kind == Kind.SUCCESS else Symptom(sense.kind.value)


def _ceiling(gauge: Gauge) -> float | None:
    if gauge.meaning.kind == Kind.SUCCESS and not gauge.meaning.ceiling:
        return 1.0 if gauge.values.max() <= 1 else 100.0
    return gauge.meaning.ceiling


def _shift(gauge: Gauge, direction: Direction, focus: Focus) -> Shift | None:
    sense, ceiling = gauge.meaning, _ceiling(gauge)

    def least(level: float) -> float:
        level = abs(level)
        if ceiling and sense.kind == Kind.SUCCESS:
            return max(0.002 * ceiling, ceiling - level)
        if ceiling and sense.kind == Kind.ERRORS:
            return max(0.002 * ceiling, level)
        if ceiling and sense.kind in RESOURCES:
            return max(0.04 * ceiling, 0.15 * (level if direction == "down" else ceiling - level))
        if sense.kind == Kind.LATENCY:
            return max(0.25 * level, {"seconds": 0.002, "ms": 2.0}.get(sense.unit, 0.0))
        return max(0.4 * level, 0.01 * ceiling if ceiling else 1e-9)

    if direction == "up":
        return shifts.find_rise(gauge.times, gauge.values, focus, least)
    fall = shifts.find_rise(gauge.times, -gauge.values, focus, least)
    return fall and Shift(fall.onset, 0 - fall.normal, 0 - fall.now, fall.shape, fall.certainty)


def _size(gauge: Gauge, direction: Direction, shift: Shift) -> float:
    sense, ceiling = gauge.meaning, _ceiling(gauge)
    excess = abs(shift.now - shift.normal)
    low, high = sorted((abs(shift.normal), abs(shift.now)))
    ratio = high / low if low else np.inf
    if ceiling and sense.kind in (Kind.ERRORS, Kind.SUCCESS):
        return log_between(excess / ceiling, 0.001, 0.08)
    if ceiling and sense.kind in RESOURCES:
        headroom = shift.normal if direction == "down" else ceiling - shift.normal
        return between(excess / max(headroom, 0.05 * ceiling), 0.1, 0.8)
    if sense.kind == Kind.LATENCY:
        seconds = {"seconds": excess, "ms": excess / 1000}.get(sense.unit, 1.0)
        felt = 0.4 + 0.6 * log_between(seconds, 0.002, 0.1)
        return log_between(ratio, 1.1, 4) * felt * (0.6 if sense.reach < 0.5 else 1)
    if sense.kind == Kind.TRAFFIC:
        return log_between(ratio, 1.3, 4)
    # With no limit to compare it with, even a large multiple may be harmless.
    return (0.5 if sense.kind == Kind.OTHER else 0.85) * log_between(ratio, 1.3, 6)
