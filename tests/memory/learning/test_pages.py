from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.links import page_url
from memory.incidents.actions import set_privacy
from memory.learning import demo
from memory.learning.chart import helped_and_harmed
from memory.learning.models import Report, Suggestion
from memory.learning.tidying import listing
from memory.notes.models import NoteVersion
from tests.factories import make_agent, make_note, signed_in
from tests.memory.learning.runs import investigate, now, pool_note, switch


def shown(actor, name, *args):
    response = signed_in(actor).get(page_url(actor.team, name, *args))
    assert response.status_code == 200
    return response.text


def test_the_demo_has_a_note_at_each_stage(team, operator, member):
    demo.load(operator)

    def stage(fault):
        note = NoteVersion.objects.current().get(title=fault.title)
        return note.status, note.number, shown(member, "note", note.note_id)

    for fault, status, number, words in [
        (demo.JUST_PROPOSED, "proposed", 1, "0 of 2 needed"),
        (demo.GRADED_ONCE, "proposed", 1, "1 of 2 needed"),
        (demo.ACTIVATED, "active", 1, "Two separate investigations"),
        (demo.QUARANTINED, "quarantined", 1, "Contradicted"),
        (demo.REPLACED, "proposed", 2, "Replaces a note that was Active"),
    ]:
        found = stage(fault)
        assert (*found[:2], words in found[2]) == (status, number, True)
    assert "1 harmed" in shown(member, "home")
    assert "Near-duplicate" in shown(member, "suggestions")
    assert "Gives an order to act" in shown(member, "discards")
    assert "List near-duplicate notes" in shown(member, "tidy_ups")


def test_the_page_says_why_a_note_waits(team, member):
    note = pool_note(team)
    assert "auto-activate switch is off" in shown(member, "note", note.note_id)
    general = make_note(team)
    assert "Its Type is General" in shown(member, "note", general.note_id)


def test_a_conflict_shows_on_both_notes_until_one_is_hidden(team, admin):
    old = make_note(team, "Pool size", "Checkout's pool holds 50 connections.", status="active")
    proposal = {"title": "Pool <b>size</b>", "knowledge": "Checkout's pool holds 80 connections."}
    run = investigate(make_agent(team), finding="", proposals=[proposal | {"cites": ["o1"]}]).run
    new = NoteVersion.objects.get(run=run)

    assert "holds 50" in shown(admin, "note", new.note_id)
    assert "Pool &lt;b&gt;size" in shown(admin, "note", old.note_id)
    set_privacy(admin, run.incident, private=True)
    assert "holds 80" not in shown(admin, "note", old.note_id)


def test_what_a_private_incident_gave_leaves_the_page_and_the_chart(team, admin):
    switch(team, auto_activate=True)
    note, agent = pool_note(team), make_agent(team)
    runs = [investigate(agent).run for _ in range(3)]
    assert (now(note).status, helped_and_harmed(admin)[-1].helped) == ("active", 1)

    for run in runs[1:]:
        set_privacy(admin, run.incident, private=True)

    page = shown(admin, "note", note.note_id)
    assert [str(run.pk) in page for run in runs] == [True, False, False]
    assert "no longer counts" in page
    assert "Activated by a grade that no longer counts" in shown(admin, "home")
    assert helped_and_harmed(admin)[-1].helped == 0


def test_only_a_reviewer_can_use_the_buttons(team, admin, member):
    report = investigate(make_agent(team))
    Report.objects.update(state="failed")
    pool_note(team), pool_note(team)
    listing.near_duplicates(team)
    suggestion = Suggestion.objects.first()

    for page in (["findings_retry", report.pk], ["suggestion_dismiss", suggestion.pk], ["tidy_up_run"]):
        answers = [
            signed_in(actor).post(page_url(team, *page), {"name": "learning.stale"})
            for actor in (member, admin)
        ]
        assert [answer.status_code for answer in answers] == [403, 302]
    assert (Report.objects.get().state, Suggestion.objects.get(pk=suggestion.pk).dismissed) == (
        "pending",
        True,
    )


def test_lists_make_a_fixed_number_of_queries(team, admin):
    agent, client, counts = make_agent(team), signed_in(admin), []
    for _ in range(2):
        for _ in range(2):
            investigate(agent, finding="Restart the export.")
            pool_note(team)
        listing.near_duplicates(team)
        with CaptureQueriesContext(connection) as queries:
            for name in ("findings", "discards", "suggestions", "tidy_ups"):
                client.get(page_url(team, name))
        counts.append(len(queries))
    assert counts[0] == counts[1]
