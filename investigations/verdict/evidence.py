"""What a run saw, and what it could not see."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class Observation(Generic[ResultT]):
    """The result of one tool call on one connector, made in this run. Nothing else is evidence."""

    id: str
    tool: str
    connector: str
    signal: str
    runtime: bool
    summary: str
    result: ResultT
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    """Every string in the result. An attribution must occur in it."""
    abnormal: frozenset[str] = frozenset()
    """The services that the tool itself measured as abnormal, whatever a reasoner says of them."""
    alerting: bool = False
    """True when it shows nothing but the signal that the alert is about."""

    @property
    def source(self) -> tuple[str, str]:
        """One connector's metrics, logs or traces are one source, however often they are read."""
        return self.connector, self.signal


class Obstacle(StrEnum):
    NOT_CONNECTED = "not_connected"
    REFUSED = "refused"
    NOT_COVERED = "not_covered"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class BlindSpot:
    """A question that no tool could answer."""

    signal: str
    obstacle: Obstacle
    detail: str
    connector: str | None = None
