import csv
import json
from datetime import UTC, date, datetime

import time_machine
from django.utils import timezone

from accounts.actions.members import remove_member
from accounts.links import page_url
from memory.audit.as_of import active_at
from memory.audit.exporting import export_log
from memory.audit.verifying import verify
from memory.incidents.actions import set_privacy
from memory.notes import actions
from memory.notes.rules import Action
from tests.factories import Api, make_member, make_note, signed_in


def test_an_entry_about_a_hidden_note_stays_without_its_words(team, owner):
    note, api = make_note(team), Api(make_member(team, "auditor"), "read")
    actions.change_status(owner, note.note_id, Action.ACTIVATE, note.seen, reason="Checked")

    def entry():
        (row,) = api.get("audit/", {"action": "note.activated"}).json()["results"]
        return row["actor"], row["target"], row["reason"], row["note"]

    assert entry() == (owner.user.username, note.title, "Checked", str(note.note_id))
    set_privacy(owner, note.incident, private=True)
    assert entry() == (owner.user.username, "withheld", "withheld", None)
    assert note.incident.title not in api.get("audit/").text


def test_a_member_has_no_audit_log(team, member):
    assert Api(member, "read").get("audit/").status_code == 404
    assert signed_in(member).get(page_url(team, "audit_log")).status_code == 404


def test_as_of_gives_the_words_that_were_active_then(team, owner):
    moments = [timezone.now()]
    note = make_note(team, "First words", status="active")
    moments.append(timezone.now())
    note = actions.edit_note(owner, note.note_id, note.seen, title="Second words")
    moments += [note.created_at, timezone.now()]
    actions.change_status(owner, note.note_id, Action.DEPRECATE, note.seen)
    moments.append(timezone.now())

    then = [[version.title for version in active_at(owner, moment)] for moment in moments]

    assert then == [[], ["First words"], ["Second words"], ["Second words"], []]
    page = signed_in(owner).get(page_url(team, "audit_as_of"), {"at": moments[1].isoformat()})
    assert "First words" in page.text


def test_an_export_carries_the_head_and_who_held_seats_in_its_range(team, owner):
    def on(month):
        return time_machine.travel(datetime(2090, month, 15, tzinfo=UTC))

    with on(1):
        early, during = make_member(team, username="early"), make_member(team, "auditor", username="during")
        make_member(team, has_seat=False)
        remove_member(owner, early.user)
    with on(2):
        remove_member(owner, during.user)

    head, *records = map(json.loads, export_log(owner, "jsonl", date(2090, 2, 1), date(2090, 2, 15)))

    assert head["hash"] == verify(team).head
    assert [(row["record"], row.get("user") or row["action"]) for row in records] == [
        ("seat", owner.user.username),
        ("seat", "during"),
        ("entry", "member.removed"),
    ]


def test_a_csv_export_keeps_formulas_as_text_and_is_logged(team, owner):
    make_note(team, "=HYPERLINK(1) stalls the queue")
    response = signed_in(owner).post(page_url(team, "audit_export"), {"file_format": "csv"})
    rows = list(csv.DictReader(response.getvalue().decode().splitlines()))
    assert "'=HYPERLINK(1) stalls the queue" in [row["target"] for row in rows]
    assert (rows[-1]["action"], rows[-1]["hash"]) == ("audit.exported", rows[0]["hash"])
