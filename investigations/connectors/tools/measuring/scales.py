"""Bounded scales. A raw z-score is useless for ranking: an idle service produces absurd ones."""

import math


def between(value: float, nothing: float, full: float) -> float:
    """0 at `nothing`, 1 from `full` on, and linear in between."""
    return min(1.0, max(0.0, (value - nothing) / (full - nothing)))


def log_between(value: float, nothing: float, full: float) -> float:
    """As `between`, for quantities of which each doubling matters as much as the last."""
    return between(math.log(value), math.log(nothing), math.log(full)) if value > 0 else 0.0
