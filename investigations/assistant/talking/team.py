"""What a member can reach from a conversation: the team's notes, its connectors and investigations."""

import time
from typing import Any, Literal

from pydantic import BaseModel, Field

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.links import absolute
from accounts.rules import Perm
from investigations.connectors.registry import sources_for
from investigations.connectors.tools import requests
from investigations.connectors.tools.failures import SourceError
from investigations.connectors.tools.probe import Probe
from investigations.connectors.tools.sources import Focus, Window
from investigations.pipeline.actions import start_by_key
from memory.incidents.models import Alert
from memory.notes.recall import recall
from memory.screening import redact_secrets

NOTES = 3
_SCANS = {"metrics": requests.ScanMetrics, "logs": requests.ScanLogs, "traces": requests.ScanTraces}
_INSPECTIONS = {
    "metrics": requests.InspectMetrics,
    "logs": requests.InspectLogs,
    "traces": requests.InspectTraces,
}


class Read(BaseModel):
    connector: str
    signal: Literal["metrics", "logs", "traces", "changes", "tool"]
    service: str | None = Field(None, description="Leave it out to look across all services.")
    minutes: int = Field(30, ge=5, le=1440, description="How far back from now.")
    tool: str = Field("", description="With the signal `tool`: the name of one that the connector offers.")
    arguments: dict[str, Any] = {}

    def request(self) -> requests.Request:
        if self.signal == "tool":
            return requests.CallTool(name=self.tool, arguments=self.arguments)
        if self.signal == "changes":
            return requests.ListChanges()
        return _INSPECTIONS[self.signal](service=self.service) if self.service else _SCANS[self.signal]()


def notes(actor: Actor, text: str, at_least: float | None = None) -> str:
    """The closest notes, or nothing. `at_least` is a closeness."""
    answer = recall(actor, text, limit=NOTES)
    found = [r.version for r in answer.results if at_least is None or (r.closeness or 0) >= at_least]
    return (
        "\n".join([answer.notice, *(f"- {note.title}: {note.knowledge}" for note in found)]) if found else ""
    )


def _probes(actor: Actor, service: str | None = None, minutes: int = 30) -> dict[str, Probe]:
    actor.require(Perm.READ)
    now = time.time()
    focus = Focus(fired_at=now, window=Window(now - 60 * minutes, now), service=service)
    return {name: Probe(name, source, focus) for name, source in sources_for(actor.team).items()}


def connectors(actor: Actor) -> dict[str, Any]:
    """What each connector offers."""
    offered: dict[str, Any] = {}
    for name, probe in _probes(actor).items():
        try:
            offered[name] = {"signals": sorted(probe.signals), "tools": list(probe.opaque_tools())}
        except SourceError as error:
            offered[name] = {"unavailable": str(error)}
    return offered


def read(actor: Actor, wanted: Read) -> str:
    """Raises Invalid if nothing was read, so that a failure is never taken for a reading."""
    probe = _probes(actor, wanted.service, wanted.minutes).get(wanted.connector)
    if probe is None:
        raise Invalid("The team has no connector of that name.")
    try:
        reading = probe.read(wanted.request())
    except SourceError as error:
        raise Invalid(f"It could not be read: {error}") from None
    return redact_secrets(reading.text or reading.summary)


def read_service(actor: Actor, service: str) -> str:
    lines = []
    for name, probe in _probes(actor).items():
        for signal in sorted(probe.signals):
            try:
                found = read(
                    actor, Read.model_validate({"connector": name, "signal": signal, "service": service})
                )
            except Invalid as failure:
                found = failure.detail
            lines.append(f"{name} ({signal}): {found}")
    return "\n".join(lines) or "Nothing that can be read is connected. An Admin adds connectors in Opslore."


def investigate(actor: Actor, key: str) -> str:
    kind = "alert" if Alert.objects.visible_to(actor).filter(key=key).exists() else "incident"
    investigation = start_by_key(actor, alert=key) if kind == "alert" else start_by_key(actor, incident=key)
    report = absolute(investigation.get_absolute_url())
    return (
        f"Queued an investigation of {kind} {key}. A worker runs it (`opslore up` has one). Report: {report}"
    )
