import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.actions.agents import add_project, update_agent
from accounts.errors import Conflict, Forbidden, Invalid, NotFound
from accounts.links import page_url
from memory.audit.redacting import redact
from memory.audit.verifying import verify
from memory.incidents.actions import set_privacy
from memory.lessons import actions
from memory.lessons.actions.proposing import draft_with_model
from memory.lessons.models import Lesson, RunRecord
from memory.lessons.rules import TRANSITIONS, Action, Status
from memory.runs.actions import open_run
from tests.database import at_once, tables_holding
from tests.factories import Api, make_agent, make_incident, make_member, make_team, signed_in
from tests.memory.lessons.teaching import given, handed_in, proposed, taught
from tests.model_server import Raw
from tests.secret_samples import SAMPLES

UTC = "Give times in UTC."
LESSONS = "projects/default/lessons/"


def test_without_teach_nothing_is_proposed_and_the_agent_revises(admin, writer):
    task = handed_in(writer, run="r", title="Update")
    assert handed_in(writer, run="r", title="Update") == task
    with pytest.raises(Conflict):
        handed_in(writer, task=task.pk, work="Not asked for.")
    actions.send_back(admin, task.pk, UTC)
    [queued] = Api(writer, "report").get("projects/default/tasks/", {"state": "sent_back"}).json()["results"]
    assert (queued["feedback"], queued["teach"]) == (UTC, False)
    handed_in(writer, task=task.pk, work="Better.", lesson="Nobody asked for this.")
    with pytest.raises(Conflict, match="revision"):
        actions.accept_task(admin, task.pk, submission=1)
    assert actions.accept_task(admin, task.pk, submission=2).state == "accepted"
    assert not Lesson.objects.exists()


def test_an_agents_wording_counts_only_until_a_supervisor_decides(admin, writer):
    early, late = proposed(admin, writer), taught(admin, writer)
    for lesson in (early, late):
        handed_in(writer, task=lesson.task_id, work="Better.", lesson="Trust me.")
        lesson.refresh_from_db()
    assert (early.text, early.status, late.text) == ("Trust me.", "proposed", UTC)
    with pytest.raises(Conflict, match="reworded by writer"):
        actions.decide_lesson(admin, early.pk, Action.APPROVE, agents="all", version=1)


def test_the_whole_team_is_whoever_is_hired_at_that_moment(team, admin, writer):
    peer = make_agent(team)
    lesson = taught(admin, writer, agents="all")
    later = make_agent(team, "later")
    assert (given(writer), given(peer), given(later)) == ([UTC], [UTC], [])
    actions.decide_lesson(admin, lesson.pk, Action.EDIT, agents=["later"])
    assert (given(writer), given(later)) == ([], [UTC])


def test_a_lesson_stays_in_its_project_and_team_and_a_skill_does_not(team, admin, writer):
    add_project(admin, "other")
    make_agent(team, "writer", "other")
    elsewhere, namesake = make_agent(team, "elsewhere", "other"), make_agent(make_team(), "writer")
    lesson = taught(admin, writer, agents="all")
    assert (given(writer, "other"), given(elsewhere, "other"), given(namesake)) == ([], [], [])
    with pytest.raises(Invalid, match="elsewhere"):
        actions.decide_lesson(admin, lesson.pk, Action.EDIT, agents=["elsewhere"])
    with pytest.raises(Forbidden, match="not hired"):
        given(elsewhere)
    with pytest.raises(NotFound):
        actions.decide_lesson(make_member(namesake.team, "owner"), lesson.pk, Action.RETIRE)
    assert Api(admin, "review").get(f"projects/other/lessons/{lesson.pk}/").status_code == 404

    skill = actions.promote_lesson(admin, lesson.pk, "Times", UTC, ["writer"])
    before = actions.start_run(writer, "other")
    actions.edit_skill(admin, skill.pk, "Times", "Use ISO 8601.", ["writer"], version=1)
    assert RunRecord.objects.get(pk=before.pk).instructions == f"## Skill: Times\n\n{UTC}"
    assert actions.start_run(writer, "default").instructions == "## Skill: Times\n\nUse ISO 8601."
    with pytest.raises(Conflict):
        actions.edit_skill(admin, skill.pk, "Times", "Stale.", [], version=1)
    assert verify(team).problems == []


def test_changes_reach_the_next_run_and_never_a_record(admin, writer):
    assert given(writer, run="under way") == []
    lesson = taught(admin, writer)
    assert (given(writer, run="under way"), given(writer, run="first")) == ([], [UTC])
    actions.decide_lesson(admin, lesson.pk, Action.EDIT, text="Use ISO 8601.")
    assert given(writer, run="second") == ["Use ISO 8601."]
    actions.decide_lesson(admin, lesson.pk, Action.RETIRE)
    assert [given(writer, run=run) for run in ("first", "second", "third")] == [[UTC], ["Use ISO 8601."], []]


def test_a_discarded_lesson_is_reinstated_once_its_agents_are_chosen(admin, writer):
    api, path = Api(admin, "review"), f"{LESSONS}{proposed(admin, writer).pk}/"
    assert api.post(f"{path}approve/", {"agents": []}).status_code == 400
    assert api.post(f"{path}discard/").json()["status"] == "retired"
    assert "agents" in api.post(f"{path}reinstate/").json()["fields"]
    assert api.post(f"{path}reinstate/", {"agents": "all"}).json()["agents"] == ["investigator", "writer"]
    assert given(writer) == [UTC]


@pytest.mark.parametrize("status", Status)
def test_each_status_allows_only_its_own_actions_and_only_to_a_supervisor(team, admin, writer, status):
    others = [Api(writer, "read", "report"), Api(make_member(team), "read", "report"), Api(admin, "read")]
    supervisor = Api(admin, "review")
    for action in ("approve", "discard", "retire", "reinstate"):
        lesson = (proposed if status == "proposed" else taught)(admin, writer)
        if status == "retired":
            actions.decide_lesson(admin, lesson.pk, Action.RETIRE)
        path, body = f"{LESSONS}{lesson.pk}/{action}/", {"agents": "all"}
        assert [api.post(path, body).status_code for api in others] == [403] * 3
        assert supervisor.post(path, body).status_code == (200 if action in TRANSITIONS[status] else 409)
    with pytest.raises(Forbidden):
        actions.decide_lesson(writer, lesson.pk, Action.APPROVE, agents="all")


def test_an_agent_sees_no_other_agents_task(team, writer):
    task, rival = handed_in(writer), make_agent(team)
    assert Api(rival, "report").get("projects/default/tasks/").json()["results"] == []
    with pytest.raises(NotFound):
        handed_in(rival, task=task.pk)


def test_two_decisions_at_once_have_one_winner(transactional_db):
    team = make_team()
    one, other, writer = make_member(team, "admin"), make_member(team, "owner"), make_agent(team)
    lesson, task = proposed(one, writer), handed_in(writer)
    for results in (
        at_once(
            lambda: actions.decide_lesson(one, lesson.pk, Action.APPROVE, agents="all"),
            lambda: actions.decide_lesson(other, lesson.pk, Action.DISCARD),
        ),
        at_once(
            lambda: actions.accept_task(one, task.pk),
            lambda: actions.send_back(other, task.pk, UTC, teach=True),
        ),
    ):
        assert [type(result) for result in results if isinstance(result, Exception)] == [Conflict]
    assert lesson.history.count() == 2
    assert verify(team).problems == []


def test_private_work_cannot_teach_and_its_lesson_is_withheld(team, owner, member, writer):
    incident = make_incident(team)
    open_run(writer, "r", incident)
    lesson, waiting = taught(owner, writer, "Mind the zebra.", run="r"), handed_in(writer, run="r")
    actions.promote_lesson(owner, taught(owner, writer, run="r").pk, "Zebra", "A zebra skill.", ["writer"])
    record = actions.start_run(writer, "default", "earlier")
    set_privacy(owner, incident, private=True)

    with pytest.raises(Invalid, match="private"):
        actions.send_back(owner, waiting.pk, UTC, teach=True)
    assert [actions.start_run(writer, "default", run).instructions for run in ("earlier", "next")] == ["", ""]
    assert Api(owner, "review").get(LESSONS).json()["results"] == []
    client = signed_in(owner)
    assert client.get(lesson.get_absolute_url()).status_code == 404
    for name in ("home", "lessons", "skills", "audit_log"):
        assert "zebra" not in client.get(page_url(team, name)).text.lower()
    assert "1 lesson is withheld" in client.get(page_url(team, "run", record.run_id)).text
    assert signed_in(member).get(waiting.get_absolute_url()).status_code == 404

    set_privacy(owner, incident, private=False)
    assert given(writer) == ["Mind the zebra."]


def test_secrets_reach_no_table(admin, writer):
    sample = SAMPLES[0]
    lesson, task = proposed(admin, writer), handed_in(writer, work=sample.text)
    for attempt in (
        lambda: actions.send_back(admin, task.pk, sample.text),
        lambda: handed_in(writer, title=sample.text),
        lambda: handed_in(writer, task=lesson.task_id, lesson=sample.text),
        lambda: actions.decide_lesson(admin, lesson.pk, Action.APPROVE, text=sample.text, agents="all"),
        lambda: actions.add_skill(admin, "Keys", sample.text, []),
        lambda: update_agent(admin, writer.agent, brief=sample.text, is_trusted=False),
    ):
        with pytest.raises(Invalid, match="secret"):
            attempt()
    assert tables_holding(sample.value) == set()


def test_redact_reaches_history_and_records(team, owner, writer):
    taught(owner, writer, "Ask zebulon first.")
    given(writer)
    redact(owner, "zebulon", "A name")
    assert tables_holding("zebulon") == set()
    assert verify(team).problems == []


def test_a_model_generalises_the_feedback(admin, writer, model_server):
    model_server.script({"lesson": "Always name the time zone.", "audience": "team"})
    lesson = proposed(admin, writer, "Which 3 did you mean?")
    for _ in range(2):
        draft_with_model(lesson.pk)
    lesson.refresh_from_db()
    assert (lesson.text, lesson.audience, lesson.status) == ("Always name the time zone.", "team", "proposed")
    [request] = model_server.requests
    assert "Which 3 did you mean?" in request.text


def test_a_failing_or_late_model_leaves_the_lesson_alone(admin, writer, model_server):
    failed, decided = proposed(admin, writer), proposed(admin, writer)
    model_server.always(Raw("No idea."))
    draft_with_model(failed.pk)
    actions.decide_lesson(admin, decided.pk, Action.APPROVE, agents="all")
    model_server.always({"lesson": "Something else entirely.", "audience": "team"})
    draft_with_model(decided.pk)
    assert list(Lesson.objects.values_list("text", "awaits_model")) == [(UTC, False)] * 2


def test_starting_a_run_takes_as_many_queries_with_100_lessons_as_with_one(admin, writer):
    api, counts = Api(writer, "report"), []
    for total in (1, 100):
        while Lesson.objects.count() < total:
            taught(admin, writer)
        with CaptureQueriesContext(connection) as queries:
            assert len(api.post("projects/default/runs/").json()["lessons"]) == total
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_hint_appears_at_16_and_names_the_overlap(admin, writer):
    for number in range(13):
        taught(admin, writer, f"Queue q{number} comes first.")
    taught(admin, writer, "Always give times in UTC.")
    taught(admin, writer, "Times should always be given in UTC.")
    client, url = signed_in(admin), writer.agent.get_absolute_url()
    assert "tidy up" not in client.get(url).text
    taught(admin, writer, "Link the dashboard.")
    page = client.get(url).text
    assert "16 Active lessons" in page
    assert "Always give times in UTC." in page.partition('id="tidy-up"')[2].partition("</div>")[0]


@pytest.mark.parametrize(
    ("feedback", "shown"),
    [
        ("Check the Redis cache before you blame the database.", "It repeats"),
        ("Never check the Redis cache before blaming the database.", "It contradicts"),
        ("Write status updates without jargon.", None),
    ],
)
def test_a_proposal_shows_the_active_lesson_that_it_repeats_or_contradicts(admin, writer, feedback, shown):
    taught(admin, writer, "Check the Redis cache before blaming the database.")
    page = signed_in(admin).get(proposed(admin, writer, feedback).get_absolute_url()).text
    assert f"{shown} an Active lesson" in page if shown else "an Active lesson" not in page
