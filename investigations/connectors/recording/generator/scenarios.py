"""What goes wrong, where, and how it unfolds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from investigations.connectors.recording.generator.systems import System
from investigations.connectors.tools.readings import Shape


class Fault(StrEnum):
    NONE = "none"
    MISFIRE = "misfire"
    BAD_DEPLOY = "bad_deploy"
    BAD_SETTING = "bad_setting"
    CPU = "cpu"
    MEMORY = "memory"
    POOL = "pool"
    LOCK = "lock"
    SLOW = "slow"
    FAILING = "failing"
    SILENT = "silent"
    BAD_DATA = "bad_data"
    NETWORK = "network"
    BAD_HOST = "bad_host"


@dataclass(frozen=True)
class Effect:
    """What a fault does to its service at full force."""

    extra_ms: float = 0
    transit_ms: float = 0
    failing: float = 0
    """The share of requests that fail."""
    silent: bool = False
    """They return early, with no failed span and no error line."""
    in_query: bool = False
    one_instance: bool = False
    levels: Mapping[str, float] = field(default_factory=dict)
    complaint: str = ""
    change: tuple[str, str] | None = None


EFFECTS = {
    Fault.NONE: Effect(),
    Fault.MISFIRE: Effect(),
    Fault.BAD_DEPLOY: Effect(
        failing=0.45,
        complaint=(
            "AttributeError in handlers.respond: 'NoneType' object has no attribute 'total' (request {id})"
        ),
        change=("deploy", "Cache totals between requests"),
    ),
    Fault.BAD_SETTING: Effect(
        failing=0.5,
        complaint="gave up after 5 ms on request {id}",
        change=("config", "Set backend_timeout_ms to 5"),
    ),
    Fault.CPU: Effect(extra_ms=320, levels={"cpu": 0.98}),
    Fault.MEMORY: Effect(extra_ms=260, levels={"memory": 0.97}),
    Fault.POOL: Effect(extra_ms=400, levels={"pool": 1.0}),
    Fault.LOCK: Effect(extra_ms=450, in_query=True, levels={"locks": 450}),
    Fault.SLOW: Effect(extra_ms=380),
    Fault.FAILING: Effect(failing=0.4, complaint="backend refused the connection for request {id}"),
    Fault.SILENT: Effect(failing=0.8, silent=True),
    Fault.BAD_DATA: Effect(
        failing=0.35, levels={"payload": 60_000}, complaint="could not parse record {id}: unexpected field"
    ),
    Fault.NETWORK: Effect(transit_ms=300),
    Fault.BAD_HOST: Effect(extra_ms=700, one_instance=True),
}
# How long before the alert a fault of each shape begins, in seconds.
LEADS: dict[Shape, int] = {"step": 270, "ramp": 630, "spike": 210, "flap": 870, "steady_climb": 3630}


@dataclass(frozen=True)
class Scenario:
    system: System
    fault: Fault
    service: str = ""
    """Where the fault is."""
    shape: Shape = "step"
    seed: int = 0
    severity: float = 1.0
    fired_at: datetime = datetime(2025, 3, 4, 14, 5, tzinfo=UTC)
    signals: tuple[str, ...] = ("metrics", "logs", "traces", "changes")
    distractions: bool = False
    """Adds an innocent deploy and a harmless rise in CPU, in other services."""
    traces_a_minute: float = 5

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.fault]

    @property
    def onset(self) -> float:
        return self.fired_at.timestamp() - LEADS[self.shape]

    def force(self, time: float) -> float:
        """From 0 to 1: how much of the fault is at work."""
        elapsed = time - self.onset
        if elapsed < 0:
            return 0.0
        match self.shape:
            case "ramp" | "steady_climb":
                return min(1.0, elapsed / (LEADS[self.shape] + 120))
            case "spike":
                return float(elapsed < 240)
            case "flap":
                return float(elapsed % 240 < 120)
        return 1.0
