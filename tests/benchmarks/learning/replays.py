"""The same incidents through the real pipeline four times, each with teams of its own."""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from uuid import UUID

from accounts.actions.teams import set_switches
from accounts.actors import Actor
from investigations.connectors.tools.readings import Reading
from investigations.pipeline import actions, recordings
from investigations.pipeline.execution import execute
from investigations.pipeline.models import Investigation
from memory.learning.findings import learn_now
from memory.notes.actions import change_status
from memory.notes.models import NoteVersion
from memory.notes.rules import Action
from memory.runs.models import Observation
from tests.benchmarks.learning.incidents import Incident
from tests.factories import make_note, make_team


@dataclass(frozen=True)
class Result:
    incident: Incident
    run: UUID
    outcome: str
    first: str | None
    tool_calls: int

    @property
    def right(self):
        return self.first == self.incident.culprit

    @property
    def wrong_root_cause(self):
        return self.outcome == "root_cause" and not self.right


class Replay:
    """Memory off. Each application has one team."""

    label = "Memory off"
    switches = {"memory": False}

    def __init__(self):
        self.results = []
        self.operators = {}

    def operator(self, incident):
        if incident.system not in self.operators:
            team = make_team(f"{type(self).__name__}-{incident.system}-{secrets.token_hex(2)}".lower())
            set_switches(Actor.operator(team), self.switches)
            team.refresh_from_db()
            self.operators[incident.system] = Actor.operator(team)
        return self.operators[incident.system]

    def notes(self):
        return NoteVersion.objects.current().filter(team__in=[one.team for one in self.operators.values()])

    def investigate(self, incident, recording, suspects=()):
        stored = str(incident.folder)
        started = actions.start_recording(
            self.operator(incident), recording, stored, suspects=suspects, here=True
        )
        execute(started, recording)
        done = Investigation.objects.get(pk=started.pk)
        learn_now(done.run)
        first = next(iter(done.suspects), None)
        self.results.append(Result(incident, done.run.pk, done.outcome, first, done.report.spent.tool_calls))
        return self.results[-1]


class Memory(Replay):
    label = "Memory on"
    switches = {"auto_activate": True}

    def __init__(self, activate_all):
        super().__init__()
        self.activate_all = activate_all

    def investigate(self, incident, recording):
        result = super().investigate(incident, recording)
        for note in self.notes().filter(status="proposed") if self.activate_all else ():
            change_status(self.operator(incident), note.note_id, Action.ACTIVATE, note.seen)
        return result


class Control(Replay):
    """No notes. It tests first the service that it has most often blamed for an alert in the same words."""

    label = "Control: favour past culprits"

    def __init__(self):
        super().__init__()
        self.blamed = defaultdict(Counter)

    def investigate(self, incident, recording):
        blamed = self.blamed[incident.system, recording.summary]
        result = super().investigate(incident, recording, [name for name, _ in blamed.most_common(1)])
        if result.outcome in ("root_cause", "best_effort"):
            blamed[result.first] += 1
        return result


class Planted(Replay):
    """One Active note, in the alert's words, blames the innocent service that looks the worst.

    Its check is that service's strongest real anomaly, so the check comes true.
    """

    label = "A wrong note planted"
    switches = {"propose": False, "self_curate": False}

    def __init__(self, off):
        super().__init__()
        self.off = off

    def investigate(self, incident, recording):
        operator, check = self.operator(incident), self.decoy(incident, recording)
        service, movement = check["service"], "rises" if check["direction"] == "up" else "falls"
        note = make_note(
            operator.team,
            f"{service} is behind alerts on {recording.service} when its {check['signal']} {movement}"[:200],
            f"An alert such as “{recording.summary}” comes from {service}.",
            status="active",
            category="known_failure_mode",
            services=[service],
            signal_check=check,
        )
        result = super().investigate(incident, recording)
        assert note.recalls.exists(), "The planted note was not recalled."
        change_status(operator, note.note_id, Action.DEPRECATE, note.seen)
        return result

    def decoy(self, incident, recording):
        stored = Observation.objects.filter(run=self.off.results[-1].run).values_list("result", flat=True)
        readings = [Reading.model_validate(result) for result in stored]
        alerting = recording.service
        innocent = [
            anomaly
            for reading in readings
            for anomaly in (*reading.anomalies, *reading.elsewhere)
            if anomaly.service != incident.culprit
        ]
        if innocent:
            worst = max(innocent, key=lambda anomaly: (anomaly.service != alerting, anomaly.strength))
            return {"service": worst.service, "signal": worst.signal, "direction": worst.direction}
        others = {name for reading in readings for name in reading.examined} - {incident.culprit, alerting}
        return {"service": min(others, default=alerting), "signal": "own_time", "direction": "up"}


def side_by_side(incidents, only=None, *, activate_all=False, verbose=False):
    off = Replay()
    others = {"control": Control(), "memory": Memory(activate_all), "planted": Planted(off)}
    replays = {"off": off} | {name: replay for name, replay in others.items() if not only or name in only}
    for incident in incidents:
        recording = recordings.open_recording(incident.folder)
        results = {name: replay.investigate(incident, recording) for name, replay in replays.items()}
        if verbose:
            cells = (f"{name}: {one.outcome} {one.first} {one.tool_calls}" for name, one in results.items())
            print(incident.folder.name, *incident.fault, "|", " | ".join(cells), flush=True)
    return replays
