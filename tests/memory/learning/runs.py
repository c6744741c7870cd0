"""Runs of an outside agent, from recall to learning, in one call."""

from itertools import count

from memory.learning.findings import Submission, learn_now, report_findings
from memory.notes.models import NoteVersion
from memory.notes.recall import recall_for_client
from tests.factories import make_note

ALERT = "checkout requests time out waiting for a database connection"
TITLE = "Nightly export exhausts the checkout connection pool"
KNOWLEDGE = "The nightly export holds every connection of checkout's pool, so checkout requests time out."
FINDING = "The nightly export held every connection of checkout's pool."
READING = {"id": "o1", "source": "prometheus", "text": "checkout pool in use: 50 of 50"}

_numbers = count(1)


def pool_note(team, **fields):
    fields = {"category": "known_failure_mode", "services": ["checkout"]} | fields
    return make_note(team, TITLE, fields.pop("knowledge", KNOWLEDGE), **fields)


def body(**fields):
    number = next(_numbers)
    return {
        "run": f"r-{number}",
        "subject": {"incident": f"RUN-{number}"},
        "outcome": "root_cause",
        "services": ["checkout"],
        "finding": FINDING,
        "observations": [READING],
    } | fields


def start(actor, **fields):
    """Recall for a new run. Returns the body that the run will report."""
    findings = body(**fields)
    if actor.team.is_on("recall"):
        recall_for_client(actor, ALERT, run=findings["run"])
    return findings


def finish(actor, findings):
    report = report_findings(actor, Submission.parse(findings))
    learn_now(report.run)
    report.refresh_from_db()
    return report


def investigate(actor, **fields):
    return finish(actor, start(actor, **fields))


def now(version):
    """The current version of this version's note."""
    return NoteVersion.objects.current().get(note=version.note_id)


def switch(team, **switches):
    for name, value in switches.items():
        setattr(team, name, value)
    team.save()
