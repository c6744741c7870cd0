"""What a run saw, and what it could not see."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from investigations.connectors.tools.readings import Reading
from investigations.connectors.tools.requests import Request

RUNTIME_SIGNALS = ("metrics", "logs", "traces")


@dataclass(frozen=True)
class Observation:
    """The result of one tool call on one connector, made in this run. Nothing else is evidence."""

    id: str
    connector: str
    request: Request
    result: Reading

    @property
    def source(self) -> tuple[str, str]:
        """One connector's metrics, logs or traces are one source, however often they are read."""
        return self.connector, self.result.signal

    @cached_property
    def text(self) -> str:
        """Every string that the tool returned. What it was asked is left out: a reasoner chose that."""
        return "\n".join(_strings(self.result.model_dump(exclude={"query"})))

    def implicates(self, service: str) -> bool:
        """Telemetry implicates what it measured as abnormal. Other answers implicate what they name."""
        if self.result.signal in RUNTIME_SIGNALS:
            return service in self.result.abnormal
        return bool(service) and service in self.text


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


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
