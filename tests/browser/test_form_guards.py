"""What every form promises, each on several forms. Ann and Bob are two people at once."""

import gzip
import zipfile

import pytest
from django.contrib.sessions.models import Session

from accounts.actions.teams import set_switches
from accounts.actions.tokens import create_token
from accounts.models import AuditEntry, Invitation, Token
from investigations.connectors.actions import add_connector
from investigations.intake.models import Rule
from investigations.pipeline.models import Investigation
from investigations.pipeline.replaying import replay
from investigations.repeats.models import Resolution
from memory.graph.actions import save_node
from memory.incidents.models import Document
from memory.learning.seeding.tasks import seed_document
from memory.notes.models import NoteVersion
from tests.factories import make_agent, make_document, make_note
from tests.investigations.connectors.stand_ins import TOKEN, Loki, StandIn
from tests.investigations.outage import write_outage
from tests.memory.lessons.teaching import proposed
from tests.processes import PASSWORD

pytestmark = pytest.mark.browser

TITLE = "The mailer's queue backs up when its consumer stalls"
KNOWLEDGE = "The mailer's consumer holds a lock while it retries, so its lag climbs."
SAVE = "Save new version"


@pytest.fixture
def ann(tab, owner):
    return tab(owner)


@pytest.fixture
def bob(ann, tab, admin):
    return tab(admin)


def now(note):
    return NoteVersion.objects.current().get(note=note.note_id)


def reasons(action):
    entries = AuditEntry.objects.filter(action=action).order_by("number")
    return [entry.reason and entry.reason.text for entry in entries]


def test_a_stale_form_changes_only_what_its_user_changed(ann, bob, team, operator):
    note = make_note(team, status="active")
    for person in (ann, bob):
        person.open("note_edit", note.note_id)
    ann.type("Title", TITLE).press(SAVE)
    bob.type("Knowledge", KNOWLEDGE).press(SAVE).says("Someone else changed Title")
    assert (now(note).title, now(note).knowledge) == (TITLE, KNOWLEDGE)

    node = save_node(operator, None, name="web", depends_on=["stock"])
    for person in (ann, bob):
        person.open("graph_edit", node.pk)
    ann.type("Depends on", "stock\nmail").press("Save")
    bob.type("Owner", "storefront").press("Save").says("storefront")
    assert {call.callee.name for call in node.calls.all()} == {"stock", "mail"}

    ann.open("switches")
    set_switches(operator, {"private_by_default": True})
    ann.field("Rerun").uncheck()
    ann.press("Save")
    team.refresh_from_db()
    assert (team.private_by_default, team.rerun) == (True, False)


def test_a_true_conflict_shows_both_texts_and_can_be_saved(ann, bob, team, admin, check_page, tmp_path):
    def clash(label, first, second, buttons):
        bob.type(label, first).press(buttons[0])
        ann.type(label, second).press(buttons[0]).says(first).holds(label, second)
        if label == "Title":
            check_page()
        ann.press(buttons[-1])

    note, lesson = make_note(team), proposed(admin, make_agent(team))
    for person in (ann, bob):
        person.open("review", note.note_id)
    clash("Title", "The mailer falls behind", TITLE, ["Activate", SAVE])
    assert (now(note).title, now(note).status) == (TITLE, "active")

    for person in (ann, bob):
        person.open("lesson", lesson.pk)
    clash("Lesson", "Give every time in UTC.", "Name the time zone.", ["Approve", "Save"])
    lesson.refresh_from_db()
    assert (lesson.text, lesson.status) == ("Name the time zone.", "active")

    run = replay(admin, str(write_outage(tmp_path, files=["metrics.csv"])))
    for person in (ann, bob):
        person.open("investigation", run.pk)
    clash("What it was", "A batch job took the CPU.", "A busy loop took the CPU.", ["Save resolution"])
    assert Resolution.objects.current().get().cause == "A busy loop took the CPU."


def test_typed_text_survives_a_refusal(ann, bob, team):
    note = make_note(team, status="active")
    ann.open("note", note.note_id).type("Reason", "The mailer is gone")
    bob.open("note_edit", note.note_id).type("Title", TITLE).press(SAVE)
    ann.press("Deprecate").says("Nothing was saved", "mailer").holds("Reason", "The mailer is gone")
    ann.press("Deprecate")
    assert reasons("note.deprecated") == ["The mailer is gone"]

    long = "The consumer holds a lock. " * 80
    ann.open("note_edit", note.note_id).field("Knowledge").clear()
    ann.page.keyboard.insert_text(long)
    ann.press(SAVE).says("2,000").holds("Knowledge", long)

    passage = "The mailer's consumer holds a lock while it retries, and so the queue backs up."
    ann.open("document", make_document(team, f"# Late mail\n\n{passage}\n").pk)
    same = make_note(team, "Mail is late while the mailer retries", passage)
    ann.type("Passage", passage).type("Title", same.title).type("Knowledge", passage)
    for outcome in ("The passage was added to its evidence", "It already quotes this passage"):
        ann.press("Propose from this passage").says("No note was made", outcome).holds("Title", same.title)


def test_each_way_out_of_the_queue_keeps_the_wording(ann, team):
    notes = [make_note(team) for _ in range(3)]
    ann.open("review_queue").type("Title", "Skipped mail piles up").press("Skip")
    ann.type("Title", "Doubtful mail piles up").press("Quarantine")
    with ann.page.expect_navigation():
        ann.type("Title", "Good mail piles up").field("Title").press("Control+Enter")
    assert [(now(note).title.split()[0], now(note).status) for note in notes] == [
        ("Skipped", "proposed"),
        ("Doubtful", "quarantined"),
        ("Good", "active"),
    ]


def test_typed_text_survives_an_ended_session(ann, team):
    ann.actor.user.set_password(PASSWORD)
    ann.actor.user.save()
    note = make_note(team)

    def sign_in():
        ann.type("Username", ann.actor.user.username).type("Password", PASSWORD).press("Sign in")

    ann.open("home")
    sign_in()
    for address, label, button, said in [
        (("note_edit", note.note_id), "Knowledge", SAVE, "Saved version 2"),
        (("instructions",), "Instructions", SAVE, "It applies from the next"),
    ]:
        ann.open(*address).type(label, KNOWLEDGE)
        Session.objects.all().delete()
        ann.press(button).says("your session had ended")
        sign_in()
        ann.says("is not saved yet").holds(label, KNOWLEDGE).press(button).says(said)
        assert "not saved yet" not in ann.open(*address).page.content()


def test_a_double_click_or_a_reload_acts_once_and_says_so(ann, team):
    def twice(route):
        """As in a double click, the server gets it twice and the browser drops the first answer."""
        if route.request.method == "POST":
            route.fetch(max_redirects=0)
        route.continue_()

    once = "sent twice, and done once"
    ann.open("token_add").type("Or for an agent", "scribe").press("Make the token")
    secret = ann.page.locator("#secret").inner_text()
    ann.page.reload()
    ann.says(once, secret)

    ann.page.route("**/admin/**", twice)
    ann.open("rule_new").type("Name", "Everything").press("Save").says(once, "is saved")
    assert ann.page.get_by_text("is saved").count() == 1
    ann.open("member_invite").type("User name", "newcomer").press("Invite a member").says(once, "http")
    note = make_note(team)
    ann.open("note_edit", note.note_id).type("Title", TITLE).press(SAVE).says(once, "Saved version 2")
    ann.press("Activate").says(once, "Activated")
    assert (Token.objects.count(), Invitation.objects.count()) == (1, 1)
    assert Rule.objects.filter(name="Everything").count() == 1
    assert (now(note).number, len(reasons("note.activated"))) == (2, 1)


def test_a_button_acts_on_what_is_on_screen(ann, team, owner):
    with Loki() as loki, StandIn() as other:
        other.fault = 404
        connector = add_connector(owner, "loki", "Logs", loki.url, {"token": TOKEN})
        ann.open("connector", connector.pk).press("Test").says("passes the test")
        ann.page.locator("[name=token]").fill(TOKEN)
        ann.type("Address", other.url).press("Test").says("fails the test").holds("Address", other.url)
        connector.refresh_from_db()
        assert (connector.address, bool(other.calls)) == (loki.url, True)
        ann.press("Save and test").says("Test failed")
        connector.refresh_from_db()
        assert (connector.address, connector.secrets()) == (other.url, {"token": TOKEN})

    notes = [make_note(team, status=status) for status in ("deprecated", "quarantined")]
    ann.open("notes").field("Tick every row on this page").check()
    ann.press("Reactivate").says("Reactivated 2 notes")
    assert [now(note).status for note in notes] == ["active", "active"]

    for buttons in (["Filter", "Export"], ["Export"]):
        ann.open("audit_log").field("About").select_option("connector")
        for name in buttons:
            ann.press(name)
        with ann.page.expect_download() as download:
            ann.page.get_by_role("button", name="Download").click()
        exported = download.value.path().read_text()
        assert ("connector.added" in exported, "note.activated" in exported) == (True, False)


def test_what_was_not_used_stays_said_until_it_is_dismissed(ann, tmp_path, check_page):
    (tmp_path / "late-mail.md").write_text(f"# Late mail\n\n{KNOWLEDGE}\n")
    (tmp_path / "slides.pdf").write_bytes(b"%PDF-1.7")
    ann.open("seed_upload").field("Files").set_input_files(
        [tmp_path / "late-mail.md", tmp_path / "slides.pdf"]
    )
    ann.press("Upload and seed").says("Stored 1 document", "slides.pdf")
    seed_document(Document.objects.get().pk)
    ann.page.locator(".seeding-progress").wait_for(state="detached")
    ann.says("Stored 1 document").open("documents").says("slides.pdf")
    check_page()
    assert "slides.pdf" not in ann.press("Dismiss").page.content()

    (folder := tmp_path / "recording").mkdir()
    write_outage(folder, files=["metrics.csv"])
    (folder / "traces.csv.gz").write_bytes(gzip.compress(b"trace_id\n"))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"outage/{path.name}")
    for files in ([folder / "traces.csv.gz"], list(folder.iterdir()), [tmp_path / "all.zip"]):
        ann.open("investigation_upload").field("Recording").set_input_files(files)
        ann.press("Investigate").says("Not read: traces.csv.gz")
    ann.open("investigation", Investigation.objects.latest("created_at").pk).says("Not read: traces.csv.gz")
    ann.type("Reason", "It lacks its spans").press("Cancel")
    assert reasons("investigation.cancelled") == ["It lacks its spans"]


def test_every_status_change_can_carry_a_reason(ann, team, owner):
    make_note(team)
    ann.open("review_queue").type("Reason", "In the queue").press("Activate")
    ann.open("notes").type("Reason", "In a row")
    with ann.page.expect_navigation():
        ann.page.locator("tbody").get_by_role("button", name="Deprecate").click()
    ann.holds("Reason", "").field("Tick every row on this page").check()
    ann.type("Reason", "In bulk").press("Quarantine")

    create_token(owner, owner.user, ["read"])
    ann.open("tokens").type("Reason", "It leaked").press("Revoke")
    ann.open("lesson", proposed(owner, make_agent(team)).pk).type("Reason", "Too vague").press("Discard")
    ann.open("audit_log").says("In the queue", "In a row", "In bulk", "It leaked", "Too vague")
