"""What a drafter hands over: a note that nothing has checked yet."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_PER_INCIDENT = 5


@dataclass(frozen=True)
class Candidate:
    title: str
    knowledge: str
    category: str | None
    quotes: Sequence[str]
    services: Sequence[str] = ()
    environments: Sequence[str] = ()
    alerts: Sequence[str] = ()
