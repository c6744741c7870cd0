"""Change detection on requests: the moment after which they became slower, or more often went wrong."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from investigations.connectors.tools.measuring.scales import between
from investigations.connectors.tools.measuring.shifts import NEAR_ALERT, Floats
from investigations.connectors.tools.sources import Focus

FEWEST_BEFORE = 3


@dataclass(frozen=True)
class Split:
    """Events `start` to `end`, in time order, differ from those before them."""

    start: int
    end: int
    normal: float
    now: float
    certainty: float


def can_judge(times: Floats, focus: Focus) -> bool:
    return len(times) > FEWEST_BEFORE and bool(_candidates(times, focus)[0].size)


def more_often(times: Floats, happened: Floats, focus: Focus) -> Split | None:
    """Where a yes-or-no outcome became more common, by the likelihood ratio of two rates against one."""
    starts, ends = _candidates(times, focus)
    if not starts.size:
        return None
    total = np.concatenate([[0], np.cumsum(happened)])
    before, after = total[starts], total[ends] - total[starts]
    gain = _fit(before, starts) + _fit(after, ends - starts) - _fit(total[ends], ends)
    gain[after * starts <= before * (ends - starts)] = 0
    best = int(gain.argmax())
    start, end = int(starts[best]), int(ends[best])
    # The best of many splits looks good by chance, hence the high floor.
    certainty = between(float(gain[best]), 4.5, 12) * (0.5 if after[best] < 2 else 1)
    if not certainty:
        return None
    return Split(start, end, float(before[best] / start), float(after[best] / (end - start)), certainty)


def slower(times: Floats, durations: Floats, focus: Focus) -> Split | None:
    """Where durations rose: for most requests or, failing that, for a distinct share of them."""
    splits = [_most_slower(times, durations, focus), _some_slower(times, durations, focus)]
    return max((split for split in splits if split), key=lambda split: split.certainty, default=None)


def _most_slower(times: Floats, durations: Floats, focus: Focus) -> Split | None:
    starts, ends = _candidates(times, focus)
    if not starts.size:
        return None
    logs = np.log1p(durations)
    total = np.concatenate([[0], np.cumsum(logs)])
    step = (total[ends] - total[starts]) / (ends - starts) - total[starts] / starts
    best = int((step * np.sqrt(starts * (ends - starts) / ends)).argmax())
    start, end = int(starts[best]), int(ends[best])
    before, after = np.sort(durations[:start]), durations[start:end]
    normal, now = float(np.median(before)), float(np.median(after))
    if now <= 1.3 * normal:
        return None
    # Mann and Whitney's test, which one wild request cannot sway.
    wins = float(np.searchsorted(before, after).mean()) / start
    score = (wins - 0.5) * np.sqrt(12 * start * len(after) / (end + 1))
    certainty = between(float(score), 2.8, 5.5)
    # A rarely called service never has the numbers for that test, but can be far outside its range.
    if after.min() > 2 * np.quantile(before, 0.9):
        certainty = max(certainty, {1: 0.3, 2: 0.65}.get(len(after), 0.9) * between(start, 0, 5))
    return Split(start, end, normal, now, certainty) if certainty else None


def _some_slower(times: Floats, durations: Floats, focus: Focus) -> Split | None:
    early = durations[: max(1, int(np.searchsorted(times, focus.fired_at)) // 2)]
    slow = durations > 2 * np.quantile(early, 0.9)
    split = more_often(times, slow.astype(float), focus) if len(early) >= 10 and slow.any() else None
    if split is None:
        return None
    normal = float(np.median(durations[: split.start]))
    stretch = slice(split.start, split.end)
    excess = float(np.median(durations[stretch][slow[stretch]])) - normal
    return Split(split.start, split.end, normal, normal + excess * split.now, 0.9 * split.certainty)


def _candidates(times: Floats, focus: Focus) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Stretches that start by the alert, and last until it or, for a fault that goes on, to the end."""
    first, by_alert = np.searchsorted(times, [focus.window.start, focus.fired_at + 60])
    starts = np.arange(max(first, FEWEST_BEFORE), by_alert)
    ends = [
        end
        for end in sorted({int(by_alert), len(times)})
        if end and times[end - 1] >= focus.fired_at - NEAR_ALERT
    ]
    return np.tile(starts, len(ends)), np.repeat(np.array(ends, dtype=np.intp), len(starts))


def _fit(hits: Floats, tries: NDArray[np.intp]) -> Floats:
    rate = np.clip(hits / tries, 1e-12, 1 - 1e-12)
    return hits * np.log(rate) + (tries - hits) * np.log1p(-rate)
