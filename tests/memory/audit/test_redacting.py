import pytest
from django.db import DatabaseError, transaction

from accounts.errors import Forbidden
from accounts.links import page_url
from memory.audit.redacting import redact
from memory.audit.verifying import verify
from memory.incidents.actions import set_privacy
from memory.notes import actions
from memory.notes.actions import Quote, Source
from memory.notes.models import NoteVersion
from memory.notes.recall import recall
from memory.notes.rules import Action
from memory.runs.actions import open_run, record_observation
from tests.database import tables_holding
from tests.factories import make_document, make_incident, make_note, make_team, signed_in

NAME = "Zanzibar_Quux Wibblethorpe"


def test_redacted_text_is_in_no_table_and_the_log_still_verifies(team, owner):
    incident = make_incident(team, title=f"{NAME} locked out")
    body = f"# {NAME}\n\nIt hit **Zanzibar\\_Quux**\nWibblethorpe, and {NAME.upper()} again."
    document = make_document(team, body, incident=incident)
    quotes = [Quote(f"It hit {NAME}", document=document)]
    note = make_note(team, f"{NAME} stalls", source=Source(document=document), quotes=quotes, services=[NAME])
    note = actions.edit_note(owner, note.note_id, note.seen, knowledge=f"The queue stalls for {NAME}.")
    actions.change_status(owner, note.note_id, Action.ACTIVATE, note.seen, reason=f"Asked {NAME}")
    actions.flag_note(owner, note.note_id, f"Names {NAME}")
    run = open_run(owner, "r", incident)
    record_observation(run, "o1", source="loki", text=NAME, query={"q": NAME}, result={NAME: [{"who": NAME}]})
    hidden = make_note(team, f"Hidden {NAME}")
    set_privacy(owner, hidden.incident, private=True)
    recall(owner, NAME)
    assert len(tables_holding("wibblethorp")) >= 8

    redact(owner, NAME, f"{NAME} asked us to")

    assert tables_holding("wibblethorp") | tables_holding("zanzibar") == set()
    assert verify(team).problems == []
    assert [result.version.title for result in recall(owner, "stalls").results] == ["[redacted] stalls"]
    with pytest.raises(DatabaseError), transaction.atomic():
        NoteVersion.objects.update(title="The guard is back")


def test_seeding_the_same_document_again_does_not_bring_the_text_back(team, owner):
    document = make_document(team, f"It hit {NAME}.")
    redact(owner, NAME, "Personal data")
    make_document(team, f"It hit {NAME}.", incident=document.incident)
    assert not tables_holding("wibblethorpe")


def test_only_an_owner_redacts_and_only_in_their_team(team, owner, admin):
    foreign = make_note(make_team(), f"{NAME} stalls")
    with pytest.raises(Forbidden):
        redact(admin, NAME, "Why")
    assert redact(owner, NAME, "Why") == {}
    assert NoteVersion.objects.get().title == foreign.title


def test_the_page_shows_what_would_change_before_it_does(team, owner):
    make_note(team, f"{NAME} stalls")
    client, form = signed_in(owner), {"text": NAME, "reason": "Personal data"}
    assert "Note versions: 1" in client.post(page_url(team, "redact"), form).text
    assert tables_holding("wibblethorpe")
    client.post(page_url(team, "redact"), form | {"confirm": ""})
    assert not tables_holding("wibblethorpe")
