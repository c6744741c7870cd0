"""Change detection on one series: whether it left its normal around the alert, when, and in what shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from investigations.connectors.tools.measuring.scales import between
from investigations.connectors.tools.readings import Shape
from investigations.connectors.tools.sources import Focus

Floats = NDArray[np.float64]

FEWEST_NORMAL_POINTS = 3
CALM_POINTS = 6
NOISE_WIDTHS = 4
# A change that ended, or began, further than this from the alert is a separate event.
NEAR_ALERT = 300
SLOW_CLIMB = 1500


@dataclass(frozen=True)
class Shift:
    onset: float
    normal: float
    now: float
    shape: Shape
    certainty: float
    """From 0 to 1: lower for a single sample, and for a series that has been there before."""


def can_judge(times: Floats, focus: Focus) -> bool:
    """There are points to take as normal, and points near the alert."""
    return _normal_count(times, focus) >= FEWEST_NORMAL_POINTS and bool(near_alert(times, focus).any())


def near_alert(times: Floats, focus: Focus) -> NDArray[np.bool_]:
    step = float(np.median(np.diff(times))) if len(times) > 1 else 0.0
    return np.abs(times - focus.fired_at) <= min(max(NEAR_ALERT, 2 * step), 3 * NEAR_ALERT)


def normal_part(times: Floats, values: Floats, focus: Focus) -> Floats:
    return values[: _normal_count(times, focus)]


def find_rise(times: Floats, values: Floats, focus: Focus, least: Callable[[float], float]) -> Shift | None:
    """`least` gives the smallest rise that matters, for a normal level. Negate a series to find a fall."""
    if np.ptp(values) <= min(least(float(values.min())), least(float(values.max()))):
        return None
    shift = _rise(times, values, _normal_count(times, focus), focus, least)
    if shift and shift.certainty >= 0.5:
        return shift
    # An earlier incident spoils the normal period, so fall back on the calm just before this one.
    calm_ends = int(np.searchsorted(times, focus.fired_at - NEAR_ALERT))
    calm = min(int(calm_ends) - CALM_POINTS, int(np.searchsorted(times, focus.fired_at - 3 * NEAR_ALERT)))
    local = _rise(times[calm:], values[calm:], calm_ends - calm, focus, least) if calm > 0 else None
    if local and local.certainty > 0.8:
        return replace(local, certainty=0.5)
    return shift or _climb_throughout(times, values, least)


def _rise(
    times: Floats, values: Floats, first: int, focus: Focus, least: Callable[[float], float]
) -> Shift | None:
    """The points before `first` are taken as normal."""
    normal, noise = _level(values[:first])
    high = values > normal + max(least(normal), NOISE_WIDTHS * noise)
    runs = _runs(high)
    near = near_alert(times, focus)
    touching = [(start, end) for start, end in runs if end > first and near[start:end].any()]
    if not touching:
        return None
    start, end = max(touching, key=lambda run: float((values[run[0] : run[1]] - normal).sum()))

    shape: Shape
    if _flaps(runs, first):
        start, end, shape = runs[0][0], runs[-1][1], "flap"
    elif _gradual(times[start:end], values[start:end], normal):
        # A slow rise is well under way before it stands out, perhaps within what was taken as normal.
        normal, noise = _level(values[: max(FEWEST_NORMAL_POINTS, first // 3)])
        while start > FEWEST_NORMAL_POINTS and values[start - 1] > normal + max(noise, least(normal) / 10):
            start -= 1
        shape = "steady_climb" if times[end - 1] - times[start] >= SLOW_CLIMB else "ramp"
    else:
        # A wobble just before a step is not its onset.
        start += int(np.argmax(values[start:end] - normal >= (np.median(values[start:end]) - normal) / 4))
        shape = "spike" if len(values) - end >= 2 else "step"
    raised = values[start:end][high[start:end]]
    now = float(np.median(raised[-3:] if shape in ("ramp", "steady_climb") else raised))
    been_there = float(np.mean(values[:start] > normal + 0.6 * (now - normal))) if start else 1.0
    persistence = {1: 0.35, 2: 0.9}.get(len(raised), 1.0)
    return Shift(float(times[start]), normal, now, shape, persistence * (1 - between(been_there, 0, 0.2)))


def _level(values: Floats) -> tuple[float, float]:
    """The median, and a standard deviation that outliers do not sway."""
    median = float(np.median(values))
    return median, 1.4826 * float(np.median(np.abs(values - median)))


def _normal_count(times: Floats, focus: Focus) -> int:
    """All that precedes the window or, where little does, the first half of what precedes the alert."""
    before_window, before_alert = np.searchsorted(times, [focus.window.start, focus.fired_at])
    return int(max(before_window, (before_alert + 1) // 2))


def _runs(high: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(high, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _flaps(runs: list[tuple[int, int]], first: int) -> bool:
    """In and out of normal, often, having never been out before."""
    raised = sum(end - start for start, end in runs)
    return len(runs) >= 3 and runs[0][0] >= first and raised >= max(5, 0.35 * (runs[-1][1] - runs[0][0]))


def _gradual(times: Floats, values: Floats, normal: float) -> bool:
    if len(values) < 4:
        return False
    early, late = values[: max(2, len(values) // 3)], values[-2:]
    return bool(early[1:].mean() - normal < 0.75 * (late.mean() - normal)) and _trend(times, values) > 0.8


def _climb_throughout(times: Floats, values: Floats, least: Callable[[float], float]) -> Shift | None:
    """A climb older than the data has no normal to leave, so it shows only as a trend."""
    half = len(values) // 2
    normal, now = float(np.median(values[:3])), float(np.median(values[-3:]))
    if half < 8 or now - normal <= least(normal):
        return None
    if min(_trend(times[:half], values[:half]), _trend(times[half:], values[half:])) < 0.9:
        return None
    return Shift(float(times[0]), normal, now, "steady_climb", 0.9)


def _trend(times: Floats, values: Floats) -> float:
    return float(np.corrcoef(times, values)[0, 1]) if np.ptp(values) and np.ptp(times) else 0.0
