"""A steady mix of writes and recalls through the API, with a record of what was acknowledged."""

import itertools
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx

TOPICS = {
    "edited-1": ("Ledger exports exhaust the connection pool", "The nightly export holds every connection."),
    "edited-2": ("Thumbnails leak file handles", "Each failed resize leaves a file open until restart."),
    "quarantined": ("Expired certificates break the mail relay", "Renewal needs a reload of the relay."),
    "private": ("Clock drift rejects sign-in tokens", "Tokens are refused once a node is a minute ahead."),
}
PAUSE_SECONDS = 0.2
PATIENCE_SECONDS = 120


def plant(slug):
    """Runs inside an installation: gives a team the Active notes that traffic works on."""
    from accounts.models import Team
    from tests.factories import make_incident, make_note

    team = Team.objects.get(slug=slug)
    notes = {
        key: str(make_note(team, *words, status="active", incident=make_incident(team, key)).note_id)
        for key, words in TOPICS.items()
    }
    print(json.dumps(notes))


def plant_in(installation, team="default"):
    code = f"from tests.traffic import plant; plant({team!r})"
    return json.loads(installation.run("shell", "--no-imports", "-c", code).stdout)


class Balancer:
    """Calls any of the web processes, and tries again until one gives a definite answer."""

    def __init__(self, *clients):
        self.clients = clients
        self.retries = Counter()

    def call(self, method, path, body=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                reply = random.choice(self.clients).request(method, path, json=body)
            except httpx.TransportError:
                self.retries["no reply"] += 1
            else:
                if reply.status_code < 500:
                    return reply
                self.retries[reply.status_code] += 1
            time.sleep(PAUSE_SECONDS)
        raise AssertionError(f"{method} {path} was not answered in {PATIENCE_SECONDS} s.")

    def get(self, path):
        return self.call("GET", path).raise_for_status().json()

    def list(self, path):
        """Every page of a list."""
        page = self.get(path)
        rest = (
            self.list(f"{path.partition('?')[0]}?{httpx.URL(page['next']).query.decode()}")
            if page["next"]
            else []
        )
        return page["results"] + rest


@dataclass
class Span:
    note: str
    start: float
    end: float


class Traffic:
    def __init__(self, api, notes):
        self.api = api
        self.notes = notes
        self.edits = {notes["edited-1"]: [], notes["edited-2"]: []}
        self.actions = []
        self.findings = []
        self.alerts = []
        self.withdrawn = []  # From a withdrawal's acknowledgement until its undoing was sent.
        self.recalls = []
        self.returned = []  # One for each note that a recall returned.
        self.stopping = threading.Event()

    def __enter__(self):
        steps = [
            (lambda number: self.edit(self.notes["edited-1"], number), 0.5),
            (lambda number: self.edit(self.notes["edited-2"], number), 0.5),
            (self.quarantine, 0.3),
            (self.make_private, 0.3),
            (self.report, 1),
            (self.send_alert, 1),
            (self.recall, 0.05),
        ]
        self.pool = ThreadPoolExecutor(len(steps))
        self.clients = [self.pool.submit(self.repeat, step, pause) for step, pause in steps]
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for client in self.clients:
            client.result()
        self.pool.shutdown()

    def raise_any_failure(self):
        for client in self.clients:
            if client.done():
                client.result()

    def repeat(self, step, pause):
        for number in itertools.count():
            step(number)
            if self.stopping.wait(pause):
                return

    def change(self, note, route, **fields):
        """A 409 can only mean that an earlier attempt committed and its reply was lost."""
        seen = self.api.get(f"notes/{note}/")
        body = {"version": seen["version"], "seen_status": seen["status"], **fields}
        reply = self.api.call("POST", f"notes/{note}/{route}/", body)
        assert reply.status_code in (200, 201, 409), reply.text

    def edit(self, note, number):
        knowledge = f"The backlog clears after {number} minutes once the job is paused."
        self.change(note, "versions", knowledge=knowledge)
        self.edits[note].append(knowledge)

    def quarantine(self, number):
        note = self.notes["quarantined"]
        self.change(note, "quarantine")
        self.stay_withdrawn(note)
        self.change(note, "reactivate")
        self.actions += ["quarantine", "reactivate"]

    def make_private(self, number):
        self.api.call("PATCH", "incidents/private/", {"private": True}).raise_for_status()
        self.stay_withdrawn(self.notes["private"])
        self.api.call("PATCH", "incidents/private/", {"private": False}).raise_for_status()

    def stay_withdrawn(self, note):
        start = time.monotonic()
        time.sleep(0.6)
        self.withdrawn.append(Span(note, start, time.monotonic()))

    def report(self, number):
        body = {
            "run": f"run-{number}",
            "subject": {"incident": f"INC-{number}"},
            "outcome": "root_cause",
            "services": [f"shard-{number}"],
            "finding": f"Compaction filled the disk of shard-{number}, so its writes failed.",
            "observations": [{"id": "o1", "source": "prometheus", "text": f"shard-{number} disk: 100% used"}],
        }
        self.api.call("POST", "findings/", body).raise_for_status()
        self.findings.append(body["run"])

    def send_alert(self, number):
        alert = {
            "status": "firing",
            "labels": {"alertname": f"Lag{number}", "service": f"queue-{number}", "severity": "critical"},
            "annotations": {"summary": f"Lag on queue-{number} is growing"},
            "startsAt": datetime.now(UTC).isoformat(),
            "fingerprint": f"{number:016x}",
        }
        self.api.call(
            "POST", "webhooks/alertmanager/", {"version": "4", "alerts": [alert]}
        ).raise_for_status()
        self.alerts.append(alert["labels"]["alertname"])

    def recall(self, number):
        text = TOPICS[("quarantined", "private")[number % 2]][0]
        start = time.monotonic()
        found = self.api.call("POST", "recall/", {"text": text}).raise_for_status().json()["results"]
        end = time.monotonic()
        self.recalls.append(Span("", start, end))
        self.returned += [Span(result["id"], start, end) for result in found]

    def while_withdrawn(self, recalls):
        """Those that ran wholly inside a withdrawal, each with the note that was withdrawn."""
        return [
            (recall, gap.note)
            for recall in recalls
            for gap in self.withdrawn
            if gap.start < recall.start and recall.end < gap.end
        ]

    def leaks(self):
        return [recall for recall, note in self.while_withdrawn(self.returned) if recall.note == note]
