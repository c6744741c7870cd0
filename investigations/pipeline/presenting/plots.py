"""The geometry of a series' picture, in percentages, so that it fits any width at one text size."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

from investigations.connectors.tools.readings import Plot

TIME_STEPS = (10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400)
TIME_TICKS = 5
# A silence this many times the usual step is a gap in the data, which a line must not bridge.
GAP = 3.5
UNITS = {"percent": "%", "ratio": ""}


@dataclass(frozen=True)
class Tick:
    at: float
    text: str


@dataclass(frozen=True)
class Picture:
    plot: Plot
    unit: str
    line: str
    area: str
    times: list[Tick]
    values: list[Tick]
    normal: float | None
    onset: float | None
    fired: float | None
    description: str


def draw(plot: Plot, fired_at: datetime | None = None) -> Picture | None:
    points = sorted(plot.points)
    if not points:
        return None
    start, end = points[0][0], max(points[-1][0], points[0][0] + 1)
    # An alert often fires just after the last sample.
    if fired_at and 0 < fired_at.timestamp() - end < (end - start) / 10:
        end = fired_at.timestamp()
    values = [value for _, value in points]
    levels = _levels([*values, *([] if plot.normal is None else [plot.normal])])

    def x(time: float) -> float:
        return round(100 * (time - start) / (end - start), 2)

    def y(value: float) -> float:
        return round(100 * (levels[-1] - value) / (levels[-1] - levels[0]), 2)

    def marked(moment: datetime | None) -> float | None:
        return x(moment.timestamp()) if moment and start <= moment.timestamp() <= end else None

    stretches = [[(x(time), y(value)) for time, value in stretch] for stretch in _stretches(points)]
    paths = ["L".join(f"{left} {top}" for left, top in stretch) for stretch in stretches]
    unit = UNITS.get(plot.unit, plot.unit)
    extent = f"{short(min(values))} and {short(max(values))} {unit}".strip()
    onset = f", leaving normal at {plot.onset:%H:%M:%S} UTC" if plot.onset else ""
    return Picture(
        plot=plot,
        unit=unit,
        line="".join(f"M{path}h0" for path in paths),
        area="".join(f"M{path}V100H{stretch[0][0]}Z" for path, stretch in zip(paths, stretches, strict=True)),
        times=[Tick(x(time), text) for time, text in _clock_ticks(start, end)],
        values=[Tick(y(level), short(level)) for level in levels],
        normal=None if plot.normal is None else y(plot.normal),
        onset=marked(plot.onset),
        fired=marked(fired_at),
        description=f"{plot.label} of {plot.service}, between {extent}{onset}",
    )


def short(value: float) -> str:
    if abs(value) < 1e15:
        for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
            if abs(value) >= size:
                return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def _levels(values: list[float]) -> list[float]:
    """Round values for the grid. It starts at zero unless that would flatten the series."""
    low, high = min(values), max(values)
    if 0 <= low <= 0.8 * high or low == high > 0:
        low = 0
    rough = max(high / 4 - low / 4, abs(high) * 1e-9, 1e-12) if high != low else max(abs(high), 1) / 4
    magnitude = 10.0 ** math.floor(math.log10(rough))
    step = next(
        (magnitude * factor for factor in (1, 2, 2.5, 5) if magnitude * factor >= rough), magnitude * 10
    )
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _clock_ticks(start: float, end: float) -> list[tuple[float, str]]:
    rough = (end - start) / TIME_TICKS
    step = next((step for step in TIME_STEPS if step >= rough), math.ceil(rough))
    shape = "%H:%M:%S" if step < 60 else "%H:%M" if step < 86_400 else "%d %b"
    times = range(math.ceil(start / step) * step, math.floor(end) + 1, step)
    return [(time, datetime.fromtimestamp(time, UTC).strftime(shape)) for time in times]


def _stretches(points: list[tuple[float, float]]) -> list[list[tuple[float, float]]]:
    usual = median([after[0] - before[0] for before, after in pairwise(points)] or [0])
    stretches = [[points[0]]]
    for before, after in pairwise(points):
        if after[0] - before[0] > GAP * usual > 0:
            stretches.append([])
        stretches[-1].append(after)
    return stretches
