"""What a tool answers: aggregated, bounded, and ready to store as JSON."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

Direction = Literal["up", "down"]
Shape = Literal["step", "ramp", "spike", "flap", "steady_climb"]
Spread = Literal["one", "some", "fleet"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Symptom(StrEnum):
    """What kind of thing left its normal."""

    # In metrics.
    LATENCY = "latency"
    CALL_LATENCY = "call_latency"
    ERRORS = "errors"
    TRAFFIC = "traffic"
    CPU = "cpu"
    MEMORY = "memory"
    SATURATION = "saturation"
    CONTENTION = "contention"
    RESTARTS = "restarts"
    VOLUME = "volume"
    HOST = "host"
    OTHER = "other"
    # In traces.
    OWN_TIME = "own_time"
    NETWORK_TIME = "network_time"
    FAILED_SPANS = "failed_spans"
    MISSING_CALLS = "missing_calls"
    # In logs.
    ERROR_LOGS = "error_logs"
    NEW_LOGS = "new_logs"
    BROKEN_SEQUENCE = "broken_sequence"


class Anomaly(Value):
    """One thing about one service that has left its normal."""

    service: str
    symptom: Symptom
    signal: str
    """What to measure to see it again: the metric's name or, in traces and logs, the symptom's."""
    direction: Direction
    subject: str
    """The specific thing: a metric, an operation or a log template."""
    normal: float
    now: float
    strength: float
    """From 0 to 1: how large and how certain, on a scale that is comparable between services."""
    impact: float = 0.0
    """How much it costs requests, comparable between anomalies of one symptom in one reading."""
    onset: datetime
    shape: Shape | None = None
    spread: Spread | None = None
    instances: list[str] = []
    """The hosts, tasks or tenants that show it, when the others do not."""
    peers: list[str] = []
    """For calls, the services at their other end."""
    text: str


class Plot(Value):
    service: str
    label: str
    unit: str = ""
    points: list[tuple[float, float]]
    """Unix seconds and value."""
    onset: datetime | None = None
    normal: float | None = None


class ChangeEvent(Value):
    at: datetime
    service: str
    kind: str
    ref: str
    summary: str
    url: str = ""


class MonitorFit(Value):
    """How the monitor's threshold sits against the signal that it watches."""

    metric: str
    threshold: float
    crossed: bool
    """Whether the signal was past the threshold around the time that the alert fired."""
    normally_crossed: float
    """The share of the earlier, normal period that it spent past the threshold."""


class Reading(Value):
    """The answer to any request. With no anomalies and no changes, the query ran and found nothing."""

    summary: str
    """One readable paragraph."""
    signal: str
    """metrics, logs, traces, changes, or tool."""
    runtime: bool
    query: str
    start: datetime
    end: datetime
    sampled: bool = False
    examined: list[str] = []
    """The services that had enough data to judge. About any other, the reading says nothing."""
    measured: list[Symptom] = []
    """For metrics, the symptoms that those services have series for."""
    anomalies: list[Anomaly] = []
    """Strongest first."""
    elsewhere: list[Anomaly] = []
    """When one service was inspected, the strongest anomalies of the others, for comparison."""
    plots: list[Plot] = []
    changes: list[ChangeEvent] = []
    calls: list[tuple[str, str]] = []
    """Caller and callee."""
    recurs: bool | None = None
    """For a comparison, whether the earlier period behaved as the present does."""
    monitor: MonitorFit | None = None
    alerting: bool = False
    """True when it shows nothing but the signal that the alert is about."""
    text: str = ""
    """An opaque tool's answer."""

    @property
    def abnormal(self) -> frozenset[str]:
        """The services that the tool itself measured as abnormal."""
        return frozenset(anomaly.service for anomaly in self.anomalies)
