"""Second opinions from metrics: is this usual, and do callers and callee agree on how slow a call is?"""

from collections.abc import Sequence

import numpy as np

from investigations.connectors.tools import wording
from investigations.connectors.tools.failures import NotCovered
from investigations.connectors.tools.measuring import monitor, shifts
from investigations.connectors.tools.measuring.metrics import Gauge
from investigations.connectors.tools.measuring.survey import Finding, points
from investigations.connectors.tools.readings import Anomaly, Plot, Symptom
from investigations.connectors.tools.sources import Focus, Kind


def with_earlier(
    earlier: Sequence[Gauge], until: float, when: str, moved: Anomaly | None
) -> tuple[bool, str, Plot]:
    """Whether the series, before `until`, was often where it is now; a sentence on that; and a plot."""
    first = earlier[0]
    values = np.concatenate([gauge.values[gauge.times < until] for gauge in earlier])
    if len(values) < shifts.FEWEST_NORMAL_POINTS:
        raise NotCovered(f"No series {first.metric} of {first.service} covers an earlier, normal period.")
    recurs = moved is None or bool(np.mean((values - moved.normal) / (moved.now - moved.normal) > 0.7) > 0.1)
    unit = first.meaning.unit
    low, high = wording.quantity(values.min(), unit), wording.quantity(values.max(), unit)
    sentence = (
        f"{wording.code(first.metric)} of {first.service} "
        f"{f'stayed at {low}' if low == high else f'ranged from {low} to {high}'} {when}, "
        f"so its present level is {'nothing unusual' if recurs else 'unusual'}."
    )
    shown = first.times < until
    series = points(first.times[shown], first.values[shown])
    return (
        recurs,
        sentence,
        Plot(service=first.service, label=f"{first.metric}, {when}", unit=unit, points=series),
    )


def with_callers(
    gauges: Sequence[Gauge], service: str, callers: Sequence[str], focus: Focus
) -> tuple[str, list[Finding]]:
    latencies = [
        gauge
        for gauge in gauges
        if gauge.meaning.kind == Kind.LATENCY
        and gauge.meaning.unit in ("seconds", "ms")
        and shifts.can_judge(gauge.times, focus)
    ]
    own = [gauge for gauge in latencies if gauge.service == service and not gauge.meaning.outbound]
    theirs = [gauge for gauge in latencies if gauge.service in callers and gauge.service != service]
    if not own or not theirs:
        return (
            f"The metrics lack the latency of {'its callers' if own else service}, "
            "so there is nothing to compare.",
            [],
        )

    def lost(finding: Finding) -> float:
        return (finding.anomaly.now - finding.anomaly.normal) / (1000 if finding.plot.unit == "ms" else 1)

    slower = [finding for finding in monitor.measure(theirs, focus) if finding.anomaly.strength >= 0.4]
    if not slower:
        return f"The callers of {service} report no clear rise in latency.", []
    worst = slower[0]
    if any(lost(finding) > lost(worst) / 4 for finding in monitor.measure(own, focus)):
        return f"{service} itself reports much of the latency that its callers see.", []
    gap = worst.anomaly.model_copy(
        update={
            "service": service,
            "symptom": Symptom.NETWORK_TIME,
            "signal": Symptom.NETWORK_TIME.value,
            "normal": 0.0,
            "now": 1000 * lost(worst),
            "peers": [worst.anomaly.service],
            "text": f"{worst.anomaly.text} The latency that {service} reports itself did not follow.",
        }
    )
    return "", [Finding(gap, worst.plot)]
