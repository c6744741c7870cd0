"""Incidents with a known cause, in time order."""

import json
import random
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from investigations.connectors.recording.generator import BOOKSHOP, FLEET, Fault, Scenario, write

SYSTEMS = {"bookshop": BOOKSHOP, "fleet": FLEET}
HABITUAL_FAULTS = 12
NEW_SHARE = 0.2


@dataclass(frozen=True)
class Incident:
    folder: Path
    system: str
    culprit: str | None
    """None if nothing was wrong."""
    kind: str

    @property
    def fault(self):
        return self.system, self.culprit, self.kind


def generated(scratch, count, seed):
    """Four in five repeat one of twelve faults, with new noise, shape and severity. The rest are new."""
    chance = random.Random(seed)
    faults = [
        (name, service, fault)
        for name, system in SYSTEMS.items()
        for service, details in list(system.services.items())[1:]
        for fault in Fault
        if fault not in (Fault.NONE, Fault.MISFIRE)
        and (details.table or fault not in (Fault.LOCK, Fault.POOL))
    ]
    chance.shuffle(faults)
    habitual, unseen = faults[:HABITUAL_FAULTS], faults[HABITUAL_FAULTS:]
    for number in range(count):
        is_new = unseen and chance.random() < NEW_SHARE
        name, service, fault = unseen.pop() if is_new else chance.choice(habitual)
        scenario = Scenario(
            SYSTEMS[name],
            fault,
            service,
            shape=chance.choice(("step", "step", "ramp", "spike", "flap")),
            seed=chance.getrandbits(32),
            severity=chance.uniform(0.6, 1.2),
            fired_at=datetime(2025, 1, 6, tzinfo=UTC) + timedelta(hours=19 * number),
            distractions=chance.random() < 0.5,
        )
        folder = write(scratch / f"incident-{number + 1}", scenario)
        yield Incident(folder, name, service, fault.value)
        shutil.rmtree(folder)


def recorded(path, count):
    answers = json.loads((path / "answers.json").read_text())
    incidents = [
        Incident(
            (path / "cases" / name).resolve(),
            answer["system"],
            answer["root_cause_service"] if answer["fault_type"] != "none" else None,
            answer["fault_type"],
        )
        for name, answer in answers.items()
    ]
    return sorted(incidents, key=_alert_time)[:count]


def _alert_time(incident):
    return datetime.fromisoformat(json.loads((incident.folder / "case.json").read_text())["alert_time"])
