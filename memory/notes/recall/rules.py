"""What of a note is matched, and what besides its text moves it up or down."""

import re
from collections.abc import Iterable

from accounts.errors import Invalid
from memory.notes.rules import category_label

DEFAULT_LIMIT = 5
MAX_LIMIT = 50
TEXT_BYTES = 64 * 1024
MAX_LABELS = 200

# Added to a note's score when one of the alert's labels has a value that this part of its scope names.
SCOPE_BONUS = {"alerts": 0.10, "services": 0.08, "environments": 0.02}

# The most that track record can put between two notes, so the widest gap that counts as a near tie.
NEAR_TIE = 0.02
_NEUTRAL_RECALLS = 4

SHADOW_LIMIT = 10


def passage(title: str, knowledge: str) -> str:
    """A note as one text. A title that only repeats how the knowledge opens is not counted twice."""
    title = title.rstrip(".… ")
    return knowledge if knowledge.startswith(title) else f"{title}. {knowledge}"


def wording(title: str, knowledge: str, category: str) -> str:
    return f"{passage(title, knowledge)} {category_label(category) if category else ''}"


def scope_tags(part: str, names: Iterable[str]) -> list[str]:
    return [f"{part}={name}" for name in names]


def track_record_bonus(recalled: int, helped: int, harmed: int) -> float:
    """From the share of recalls that helped, smoothed towards a half. A recall that harmed counts twice."""
    share = (helped + _NEUTRAL_RECALLS / 2) / (recalled + harmed + _NEUTRAL_RECALLS)
    return NEAR_TIE * (share - 0.5)


def is_shadow_match(closeness: float | None, wording: float, scope: float) -> bool:
    """Whether a Proposed note is worth grading. A cause is often far from its symptom, so the bar is low."""
    return (closeness or 0) >= 0.2 or wording >= 0.1 or scope >= SCOPE_BONUS["services"]


def parse_labels(typed: str) -> dict[str, str]:
    """Labels as people paste them: `a=b, c=d`, one a line, or in Prometheus's braces and quotes."""
    labels = {}
    for pair in filter(str.strip, re.split(r"[,\n]", typed.strip().strip("{}"))):
        name, *value = (part.strip().strip("\"'") for part in re.split("[=:]", pair, maxsplit=1))
        if not name or not value:
            raise Invalid.field("labels", f"Write each as name=value. This one is not: {pair.strip()[:80]}")
        labels[name] = value[0]
    return labels
