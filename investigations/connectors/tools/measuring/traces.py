"""What has changed in traces, charged to the service in which it arises."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from investigations.connectors.tools import wording
from investigations.connectors.tools.measuring import sequences, span_trees, splits
from investigations.connectors.tools.measuring.scales import between, log_between
from investigations.connectors.tools.measuring.shifts import Floats
from investigations.connectors.tools.measuring.span_trees import Trace, Visit
from investigations.connectors.tools.measuring.survey import Finding, Survey, points, strongest
from investigations.connectors.tools.readings import Anomaly, Plot, Symptom
from investigations.connectors.tools.sources import Focus, Span

Edge = tuple[str, str]


@dataclass(frozen=True)
class Rise:
    """A duration or a failure rate that rose. It has one value for each request."""

    times: Floats
    values: Floats
    split: splits.Split
    strength: float

    @property
    def since(self) -> str:
        return wording.clock(wording.moment(self.times[self.split.start]))

    @property
    def requests(self) -> str:
        return wording.count(self.split.end - self.split.start, "traced request")

    @property
    def change(self) -> str:
        return f"from {wording.quantity(self.split.normal, 'ms')} to {wording.quantity(self.split.now, 'ms')}"

    def finding(
        self,
        service: str,
        symptom: Symptom,
        subject: str,
        text: str,
        weight: float = 1,
        peers: Sequence[str] = (),
    ) -> Finding:
        split, onset = self.split, wording.moment(self.times[self.split.start])
        anomaly = Anomaly(
            service=service,
            symptom=symptom,
            signal=symptom.value,
            direction="up",
            subject=subject,
            normal=split.normal,
            now=split.now,
            strength=round(self.strength * weight, 3),
            impact=(split.now - split.normal) * (split.end - split.start),
            onset=onset,
            peers=list(peers),
            text=text,
        )
        plot = Plot(
            service=service,
            label=f"{symptom.value.replace('_', ' ').capitalize()}: {subject}",
            unit="ratio" if symptom == Symptom.FAILED_SPANS else "ms",
            points=points(self.times, self.values, most=60),
            onset=onset,
            normal=split.normal,
        )
        return Finding(anomaly, plot)


def survey(spans: Sequence[Span], focus: Focus) -> Survey:
    traces = span_trees.traces(spans)
    visits: defaultdict[tuple[str, str], defaultdict[float, list[Visit]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for trace in traces:
        for visit in trace.visits:
            visits[visit.service, visit.operation][trace.start].append(visit)
    # Extra time matters in proportion to what a whole request normally takes.
    usual_ms = max(1.0, float(np.median([t.duration_ms for t in traces[: len(traces) // 2 + 1]] or [1])))

    findings = [*_network_time(traces, usual_ms, focus), *_missing_calls(traces, focus)]
    examined = set()
    for (service, operation), by_request in visits.items():
        times, requests = np.array(list(by_request)), list(by_request.values())
        if splits.can_judge(times, focus):
            examined.add(service)
            findings += _own_time(service, operation, times, requests, usual_ms, focus)
            findings += _failures(service, times, requests, focus)
    calls = sorted({call for trace in traces for call in trace.calls})
    return Survey(strongest(findings), sorted(examined), wording.count(len(traces), "trace"), calls)


def _slower(times: Floats, durations: Floats, usual_ms: float, focus: Focus) -> Rise | None:
    split = splits.slower(times, durations, focus)
    if split is None:
        return None
    multiple = log_between(split.now / max(split.normal, 0.01), 1.3, 6)
    felt = log_between((split.now - split.normal) / usual_ms, 0.02, 1)
    return Rise(times, durations, split, split.certainty * float(np.sqrt(multiple * felt)))


def _own_time(
    service: str, operation: str, times: Floats, requests: list[list[Visit]], usual_ms: float, focus: Focus
) -> Iterator[Finding]:
    own = np.array([sum(visit.own_ms for visit in visits) / len(visits) for visits in requests])
    if not (rise := _slower(times, own, usual_ms, focus)):
        return
    start, end = rise.split.start, rise.split.end
    gained: defaultdict[str, float] = defaultdict(float)
    for index, visits in enumerate(requests[:end]):
        weight = (1 / (end - start) if index >= start else -1 / start) / len(visits)
        for visit in visits:
            for inner, spent in visit.by_operation.items():
                gained[inner] += weight * spent
    worst = max(gained, key=gained.__getitem__)
    where = "" if worst == operation else f", with the largest rise in {wording.code(worst)}"
    text = (
        f"{service}'s own time in {wording.code(operation)}, leaving out its calls to other services, rose "
        f"{rise.change} at {rise.since} ({rise.requests}){where}."
    )
    yield rise.finding(service, Symptom.OWN_TIME, worst, text)


def _failures(service: str, times: Floats, requests: list[list[Visit]], focus: Focus) -> Iterator[Finding]:
    failed = np.array([any(v.failed_in is not None for v in visits) for visits in requests], dtype=float)
    split = splits.more_often(times, failed, focus) if failed.any() else None
    if split is None:
        return
    later = requests[split.start : split.end]
    places = Counter(v.failed_in for visits in later for v in visits if v.failed_in is not None)
    worst = places.most_common(1)[0][0]
    rise = Rise(times, failed, split, split.certainty * log_between(split.now - split.normal, 0.005, 0.2))
    text = (
        f"Since {rise.since}, {split.now:.0%} of {rise.requests} through {service} fail in "
        f"{wording.code(worst)}, and not because of a service that it "
        f"calls, against {split.normal:.0%} before."
    )
    yield rise.finding(service, Symptom.FAILED_SPANS, worst, text)


def _network_time(traces: Sequence[Trace], usual_ms: float, focus: Focus) -> Iterator[Finding]:
    """A slow link is charged to the callee, unless the caller is what the slow links have in common."""
    transits: defaultdict[Edge, defaultdict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    operations: defaultdict[Edge, Counter[str]] = defaultdict(Counter)
    for trace in traces:
        for caller, callee, operation, spent in trace.transits:
            transits[caller, callee][trace.start].append(spent)
            operations[caller, callee][operation] += 1
    links: dict[Edge, Rise | None] = {}
    for edge, by_request in transits.items():
        times = np.array(list(by_request))
        if splits.can_judge(times, focus):
            spent_ms = np.array([sum(each) / len(each) for each in by_request.values()])
            links[edge] = _slower(times, spent_ms, usual_ms, focus)
    slow = {edge: rise for edge, rise in links.items() if rise and rise.strength}

    def claim(service: str) -> float:
        """How well this service's own network would explain the slow links that are left."""
        inbound = sum(rise.strength for edge, rise in slow.items() if edge[1] == service)
        outbound = sum(rise.strength for edge, rise in slow.items() if edge[0] == service)
        own = [edge for edge in links if service == edge[0]]
        return inbound + 0.9 * outbound * sum(edge in slow for edge in own) / max(1, len(own))

    while slow:
        service = max(sorted({end for edge in slow for end in edge}), key=claim)
        touching = {edge: rise for edge, rise in slow.items() if service in edge}
        edge = max(touching, key=lambda edge: touching[edge].strength * (1 if edge[1] == service else 0.8))
        rise = touching[edge]
        excess = rise.split.now - rise.split.normal
        # A link that is far slower than the rest of them has a cause of its own.
        explained = [
            e for e, r in touching.items() if e[1] == service or r.split.now - r.split.normal < 3 * excess
        ]
        peers = sorted(
            {end for e in explained if touching[e].strength >= rise.strength / 3 for end in e} - {service}
        )
        others = [peer for peer in peers if peer not in edge]
        text = (
            f"Calls from {edge[0]} to {edge[1]} spend longer between the caller's span and the callee's: "
            f"{rise.change} at {rise.since} ({rise.requests})."
        )
        if others:
            text += f" {service}'s links with {wording.listed(others)} slowed too."
        inbound = [e for e in links if e[1] == service]
        agreement = between(sum(e in touching for e in inbound) / len(inbound), -1, 1) if inbound else 1
        subject = operations[edge].most_common(1)[0][0]
        yield rise.finding(service, Symptom.NETWORK_TIME, subject, text, agreement, peers)
        slow = {edge: rise for edge, rise in slow.items() if edge not in explained}


def _missing_calls(traces: Sequence[Trace], focus: Focus) -> Iterator[Finding]:
    for found in sequences.find_breaks(((trace.start, trace.steps) for trace in traces), focus):
        step, expected = found.step, found.expected
        # Only work that is left undone counts. An operation that now does more is no failure.
        if expected.closing or expected == sequences.END:
            continue
        owner = "" if expected.service == step.service else f" of {expected.service}"
        what = (
            f"{step.service} does not go on from {wording.code(step.name)} to "
            f"{wording.code(expected.name)}{owner}"
        )
        stops = found.instead.closing or found.instead.failure
        yield found.finding(step.service, Symptom.MISSING_CALLS, what, 1 if stops else sequences.OTHER_BRANCH)
        if stops and step.callee:
            # Giving up straight after a call may as well mean that the answer was bad.
            what = f"{step.service} gives up once {step.callee} has answered {wording.code(step.name)}"
            yield found.finding(step.callee, Symptom.MISSING_CALLS, what, sequences.OTHER_BRANCH)
