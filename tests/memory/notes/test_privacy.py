from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from accounts.actors import Actor
from accounts.errors import Conflict, NotFound
from memory.audit.verifying import verify
from memory.incidents.actions import ensure_subject, save_incident, set_privacy, unlink_alert
from memory.notes import actions
from memory.notes.actions import Draft, Quote, Source
from memory.notes.changes import changes_since
from memory.notes.models import Note, NoteVersion, Recall, ReviewRequest, TrackRecord, track_records
from memory.notes.reading import show
from memory.notes.recall import recall
from memory.notes.rules import STATUS_ACTIONS, Action, Seen
from memory.notes.timeline import timeline
from memory.runs.actions import open_run
from tests.factories import make_agent, make_incident, make_member, make_note, make_team


def test_any_versions_source_hides_the_whole_lineage(team, owner):
    note, later = make_note(team), make_incident(team)
    draft = Draft("Later words", "The queue stalls when its consumer retries.", Source(incident=later))
    actions.replace_note(Actor.system(team), note.note_id, note.seen, draft, reason="")
    for incident in (note.incident, later):
        set_privacy(owner, incident, private=True)
        assert not NoteVersion.objects.visible_to(owner).exists()
        assert not Note.objects.visible_to(owner).exists()
        set_privacy(owner, incident, private=False)
        assert NoteVersion.objects.visible_to(owner).count() == 2


def test_what_a_private_incident_gave_another_note_stops_showing(team, owner):
    note, incident = make_note(team, status="active"), make_incident(team)
    run = open_run(make_agent(team), "r-1", incident)
    actions.add_evidence(owner, note.note_id, [Quote("It said the same")], Source(run=run))
    Recall.objects.create(team=team, run=run, note=note.note, version=note, verdict="harmful")
    actions.change_status(
        Actor.system(team, run.pk), note.note_id, Action.QUARANTINE, note.seen, reason="Shown wrong"
    )

    def seen():
        event = timeline(owner, note.note)[0]
        quotes = [row.quote for row in show(owner, [note])[0].evidence]
        summary = ReviewRequest.objects.with_reasons().get().summary
        return (
            quotes,
            track_records([note.note_id])[note.note_id],
            event.kind,
            event.run_id,
            event.reason,
            summary,
        )

    assert seen() == (
        ["It said the same"],
        TrackRecord(1, 0, 1),
        "quarantined",
        run.pk,
        "Shown wrong",
        "Quarantined automatically: Shown wrong",
    )
    set_privacy(owner, incident, private=True)
    assert seen() == ([], TrackRecord(), "quarantined", None, "", "Quarantined automatically.")


class Memory(RuleBasedStateMachine):
    """Keeps its own account of every note, and holds recall and a client's copy to it."""

    NEXT = {
        ("proposed", "activate"): "active",
        ("proposed", "quarantine"): "quarantined",
        ("active", "deprecate"): "deprecated",
        ("active", "quarantine"): "quarantined",
        ("deprecated", "activate"): "active",
        ("deprecated", "quarantine"): "quarantined",
        ("quarantined", "reactivate"): "active",
    }
    incident_keys = st.sampled_from(["A", "B"])

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.team = make_team()
        self.owner, self.agent = make_member(self.team, "owner"), make_agent(self.team)
        self.incidents = {key: make_incident(self.team, key) for key in "AB"}
        self.alert = ensure_subject(self.owner, alert="alert")
        self.private, self.linked = set(), set()
        self.notes, self.copy, self.cursor = [], {}, None
        for source in ("A", "B", "alert"):
            self.propose(source, "active")

    def teardown(self):
        problems = verify(self.team).problems
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)
        assert problems == []

    def is_hidden(self, note):
        return bool(self.private & (self.linked if note["source"] == "alert" else {note["source"]}))

    def attempt(self, note, act, becomes):
        try:
            act(Seen(note["version"], note["status"]))
        except NotFound:
            assert self.is_hidden(note)
        except Conflict:
            assert becomes is None
        else:
            assert not self.is_hidden(note)
            note.update(becomes)

    @precondition(lambda self: len(self.notes) < 6 and not self.private)
    @rule(source=st.sampled_from(["A", "B", "alert"]), status=st.sampled_from(["proposed", "active"]))
    def propose(self, source, status):
        origin = Source(alert=self.alert) if source == "alert" else Source(incident=self.incidents[source])
        version = make_note(self.team, source=origin, status=status)
        self.notes.append({"id": version.note_id, "source": source, "version": 1, "status": status})

    @rule(pick=st.integers(0, 5), action=st.sampled_from(STATUS_ACTIONS))
    def act(self, pick, action):
        note = self.notes[pick % len(self.notes)]
        status = self.NEXT.get((note["status"], action))
        becomes = status and {"status": status}
        self.attempt(note, lambda seen: actions.change_status(self.owner, note["id"], action, seen), becomes)

    @rule(pick=st.integers(0, 5))
    def edit(self, pick):
        note = self.notes[pick % len(self.notes)]
        becomes = {
            "version": note["version"] + 1,
            "status": "active" if note["status"] == "active" else "proposed",
        }
        title = f"Queue wording {becomes['version']}"
        self.attempt(note, lambda seen: actions.edit_note(self.owner, note["id"], seen, title=title), becomes)

    @rule(key=incident_keys)
    def flip_privacy(self, key):
        self.private ^= {key}
        set_privacy(self.owner, self.incidents[key], private=key in self.private)

    @rule(key=incident_keys)
    def flip_link(self, key):
        self.linked ^= {key}
        if key in self.linked:
            save_incident(self.agent, key, alerts=["alert"])
        else:
            unlink_alert(self.owner, self.incidents[key], "alert")

    @invariant()
    def only_what_is_active_and_visible_is_recalled(self):
        live = [note for note in self.notes if note["status"] == "active" and not self.is_hidden(note)]
        expected = {note["id"]: note["version"] for note in live}
        results = recall(self.agent, "the queue backs up", limit=50).results
        assert {result.version.note_id: result.version.number for result in results} == expected
        changes = changes_since(self.agent, self.cursor)
        self.copy = {key: number for key, number in self.copy.items() if key not in changes.withdrawn}
        self.copy |= {version.note_id: version.number for version in changes.active}
        self.cursor = str(changes.cursor)
        assert self.copy == expected


def test_recall_follows_every_sequence_of_edits_actions_and_privacy_changes(db):
    run_state_machine_as_test(Memory, settings=settings(max_examples=12, stateful_step_count=16))
