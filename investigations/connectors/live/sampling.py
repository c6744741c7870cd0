"""Reads a fair sample of a window from a service that returns only so much at a time."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeVar

from investigations.connectors.http import ReplyTooLarge
from investigations.connectors.live.base import in_parallel
from investigations.connectors.tools.failures import TimedOut
from investigations.connectors.tools.sources import Focus, Span, Window

ResultT = TypeVar("ResultT")

EVEN_SLICES = 12
# Seconds from the alert. The onset is usually close to it, and a run that starts at once has little after it.
NEAR_THE_ALERT = (-240, -120, -60, -30, 0, 60, 180)
BUDGET_SECONDS = 90
MAX_SPANS = 100_000


def slices(window: Window, focus: Focus) -> list[Window]:
    length = window.end - window.start
    edges = {window.start + length * part / EVEN_SLICES for part in range(1, EVEN_SLICES)}
    edges.update(focus.fired_at + offset for offset in NEAR_THE_ALERT)
    inner = sorted({round(edge) for edge in edges if window.start + 1 < edge < window.end - 1})
    return [Window(start, end) for start, end in pairwise([window.start, *inner, window.end])]


def each_slice(window: Window, focus: Focus, read: Callable[[Window], ResultT]) -> list[ResultT]:
    """Every slice or none: a sample with a stretch missing would look like an outage."""
    deadline = time.monotonic() + BUDGET_SECONDS

    def in_time(part: Window) -> ResultT:
        if time.monotonic() > deadline:
            raise TimedOut(f"The window could not be read within {BUDGET_SECONDS} seconds.")
        return read(part)

    return in_parallel(in_time, slices(window, focus))


def within_size(read: Callable[[int], ResultT], limit: int) -> tuple[ResultT, int]:
    """Ask for `limit` items, or for a tenth if the reply is too large. Also gives the limit that was used."""
    try:
        return read(limit), limit
    except ReplyTooLarge:
        fewer = max(limit // 10, 1)
        return read(fewer), fewer


def whole_traces(spans: Iterable[Span]) -> tuple[list[Span], bool]:
    """Each span once and each trace whole, thinned evenly if there are too many. Says whether it thinned."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in sorted(spans, key=lambda span: span.start):
        traces[span.trace_id][span.span_id] = span
    stride = math.ceil(sum(map(len, traces.values())) / MAX_SPANS) or 1
    return [span for trace in list(traces.values())[::stride] for span in trace.values()], stride > 1
