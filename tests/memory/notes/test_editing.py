from functools import partial

import pytest
from django.db import DatabaseError, transaction
from hypothesis import given
from hypothesis import strategies as st

from accounts.actors import Actor
from accounts.errors import Conflict, Invalid
from memory.notes import actions
from memory.notes.actions import Draft, Quote, Source, Stale
from memory.notes.diffs import word_diff
from memory.notes.models import Note, NoteVersion, ReviewRequest
from memory.notes.reading import show
from memory.notes.recall import recall
from memory.notes.rules import Action, normalise_category
from memory.notes.timeline import timeline
from tests.database import at_once, tables_holding
from tests.factories import make_document, make_incident, make_member, make_note, make_team

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def edit(actor, note, **words):
    return actions.edit_note(actor, note.note_id, note.seen, **words)


def test_an_edit_supersedes_names_its_editor_and_inherits(team, admin):
    document = make_document(team, "The pool runs dry at night.")
    quotes = [Quote("The pool runs dry", document=document)]
    old = make_note(
        team, status="active", source=Source(document=document), services=["checkout"], quotes=quotes
    )

    new = edit(
        admin, old, title="Checkout's pool runs dry", knowledge="The zeppelin export holds every connection."
    )

    old.refresh_from_db()
    assert (old.status, new.status, new.number) == ("superseded", "active", 2)
    assert (new.origin, new.author, new.services, new.source) == (
        "manual",
        admin.user,
        ["checkout"],
        old.source,
    )
    assert [row.quote for row in show(admin, [new])[0].evidence] == ["The pool runs dry"]
    assert [result.version for result in recall(admin, "zeppelin export").results] == [new]


def test_saving_what_a_browser_sends_back_unchanged_makes_no_version(team, admin):
    note = make_note(team, knowledge="The cache is cold.\nSo reads are slow.", category="Runbook Step")
    same = edit(
        admin,
        note,
        title=f" {note.title} ",
        knowledge=note.knowledge.replace("\n", "\r\n"),
        category="Runbook Step",
    )
    assert (same.pk, NoteVersion.objects.count()) == (note.pk, 1)


def test_clearing_the_type_gives_general_and_marks_the_lineage(team, admin):
    note = edit(admin, make_note(team, category="topology_fact"), title="Another title")
    assert not Note.objects.get().type_changed
    assert edit(admin, note, category="").category_label == "General"
    assert Note.objects.get().type_changed


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("title", "x" * 201),
        ("knowledge", "y " * 1001),
        ("title", " "),
        ("category", "made up"),
        ("knowledge", SECRET),
    ],
)
def test_a_bad_edit_names_its_field_and_stores_nothing(team, admin, field, value):
    note = make_note(team)
    with pytest.raises(Invalid) as refusal:
        edit(admin, note, **{field: value})
    assert list(refusal.value.fields) == [field]
    assert NoteVersion.objects.count() == 1


def test_a_persons_order_is_kept_and_flagged_and_mending_it_clears_the_flag(team, admin):
    note = make_note(team)
    flagged = edit(admin, note, knowledge="Restart the checkout pods and acknowledge the alert.")
    assert flagged.flags
    assert edit(admin, flagged, knowledge=note.knowledge).flags == []


def test_a_secret_in_a_reason_reaches_no_table(team, admin):
    note = make_note(team)
    actions.change_status(admin, note.note_id, Action.QUARANTINE, note.seen, reason=f"It leaked {SECRET}")
    assert not tables_holding(SECRET)
    assert timeline(admin, note.note)[0].reason == "It leaked [redacted]"


def test_nobody_activates_words_that_they_have_not_seen(team, admin, owner):
    note = make_note(team)
    edit(owner, note, title="Other words")
    with pytest.raises(Stale):
        actions.change_status(admin, note.note_id, Action.ACTIVATE, note.seen)
    assert not NoteVersion.objects.active().exists()


def test_of_simultaneous_edits_exactly_one_wins(transactional_db):
    team = make_team()
    admin, note = make_member(team, "admin"), make_note(team, status="active")
    results = at_once(*(partial(edit, admin, note, title=f"Wording {number}") for number in range(6)))
    assert sorted(type(result).__name__ for result in results) == ["NoteVersion", *["Stale"] * 5]
    assert list(note.note.versions.order_by("number").values_list("status", flat=True)) == [
        "superseded",
        "active",
    ]


def test_edit_and_activate_does_both_or_neither(team, admin):
    active = make_note(team, status="active")
    with pytest.raises(Conflict):
        actions.edit_and_activate(admin, active.note_id, active.seen, title="Lost")
    assert not NoteVersion.objects.filter(title="Lost").exists()


def test_a_replacement_starts_proposed_keeps_the_category_and_needs_a_person(team):
    old = make_note(team, status="active", category="topology_fact")
    draft = Draft(
        "Better title", "The queue stalls when its consumer retries.", Source(incident=make_incident(team))
    )
    new = actions.replace_note(Actor.system(team), old.note_id, old.seen, draft, reason="Clearer")
    assert (new.status, new.category, new.origin) == ("proposed", "topology_fact", "ai")
    assert ReviewRequest.objects.open().get().kind == "replaced"


@pytest.mark.parametrize(
    ("status", "action"), [("quarantined", Action.REACTIVATE), ("deprecated", Action.ACTIVATE)]
)
def test_nothing_automatic_brings_back_a_retired_note(team, status, action):
    note = make_note(team, status=status)
    with pytest.raises(Conflict, match="Only a person"):
        actions.change_status(Actor.system(team), note.note_id, action, note.seen)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda: NoteVersion.objects.update(title="Other"),
        lambda: NoteVersion.objects.update(incident=None),
        lambda: NoteVersion.objects.all()._raw_delete("default"),
        lambda: Note.objects.all()._raw_delete("default"),
        lambda: NoteVersion.objects.create(
            team=Note.objects.get().team, note=Note.objects.get(), number=2, title="t", knowledge="k"
        ),
    ],
)
def test_the_database_itself_keeps_versions(team, tamper):
    make_note(team)
    with pytest.raises(DatabaseError), transaction.atomic():
        tamper()


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Known Failure-Mode", "known_failure_mode"),
        ("GENERAL", ""),
        (None, ""),
        (" Runbook Step ", "Runbook Step"),
    ],
)
def test_categories(written, stored):
    assert normalise_category(written) == stored


@given(*[st.text("ab \n", max_size=30)] * 2)
def test_a_diff_holds_both_wordings(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for mark, text in pieces if mark != "removed").split() == after.split()
    assert "".join(text for mark, text in pieces if mark != "added").split() == before.split()
