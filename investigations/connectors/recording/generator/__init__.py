"""Seeded, made-up telemetry with a known fault: the demo's recording, and material for tests."""

from datetime import datetime
from pathlib import Path

from investigations.connectors.recording.generator.scenarios import Fault, Scenario
from investigations.connectors.recording.generator.simulation import write
from investigations.connectors.recording.generator.systems import BOOKSHOP, FLEET, System

__all__ = ["BOOKSHOP", "FLEET", "Fault", "Scenario", "System", "write", "write_demo"]


def write_demo(folder: Path, fired_at: datetime, seed: int = 1) -> Path:
    """A bad deploy two calls below the alerting service, with an innocent deploy beside it."""
    scenario = Scenario(
        BOOKSHOP, Fault.BAD_DEPLOY, "payments", seed=seed, fired_at=fired_at, distractions=True
    )
    return write(folder, scenario)
