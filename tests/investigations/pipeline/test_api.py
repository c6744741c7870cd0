"""The REST routes, the MCP tools and the command."""

import json
import shutil
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.errors import Forbidden
from accounts.models import Team
from investigations.pipeline import mcp
from investigations.pipeline.models import Investigation
from investigations.pipeline.replaying import replay
from memory.notes.models import NoteVersion, ReviewRequest
from tests.factories import Api, make_agent, make_incident, make_member, make_team

CONTRACT = {"id", "state", "stage", "outcome", "label", "tier", "confidence", "summary", "hypotheses"}
CONTRACT |= {"timeline", "blind_spots", "observations", "notes_recalled", "tool_calls", "suspects"}


@pytest.fixture
def api(member):
    return Api(member, "read", "report")


def test_start_poll_cancel_and_rerun(api, work):
    started = api.post("investigations/", {"subject": {"alert": "disk-1"}, "flow": "six_stage"})
    body = started.json()
    assert (started.status_code, body["state"], body["outcome"], body["suspects"]) == (
        202,
        "queued",
        None,
        [],
    )
    assert body.keys() >= CONTRACT
    again = api.post("investigations/", {"subject": {"alert": "disk-1"}, "flow": "six_stage"})
    assert again.json()["id"] == body["id"]

    path = f"investigations/{body['id']}/"
    assert api.post(f"{path}rerun/").status_code == 409
    assert api.post(f"{path}cancel/").json()["label"] == "Cancelled"
    assert api.post(f"{path}rating/", {"rating": "right"}).status_code == 409

    rerun = api.post(f"{path}rerun/").json()
    second = work(Investigation.objects.get(pk=rerun["id"]))
    assert (rerun["rerun_of"], second.anchor, second.label) == (body["id"], second.previous.anchor, "Blocked")
    assert api.get(path).json()["outcome"] == "cancelled"
    assert api.post(f"investigations/{rerun['id']}/cancel/").status_code == 409


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"subject": {}},
        {"subject": "INC-1"},
        {"subject": {"alert": "a", "incident": "b"}},
        {"subject": {"alert": "a" * 300}},
        {"subject": {"alert": "a"}, "flow": "quick"},
        {"subject": {"alert": "a"}, "suspects": list("abcdefghijk")},
    ],
)
def test_a_bad_start_is_refused(api, body):
    response = api.post("investigations/", body)
    assert (response.status_code, response.json()["code"]) == (400, "invalid")
    assert not Investigation.objects.exists()


def test_a_finished_investigation_cites_only_its_own_observations(api, finished):
    body = api.get(f"investigations/{finished.pk}/").json()
    assert (body["state"], body["label"], body["suspects"][0]) == ("done", "Root cause identified", "stock")
    assert [condition["met"] for condition in body["conditions"]] == [True] * 4
    observed = {observation["id"] for observation in body["observations"]}
    assert body["tool_calls"] == len(observed)
    lead = body["hypotheses"][0]
    assert all(
        item["cites"] and observed >= {*item["cites"]}
        for item in [lead, *lead["evidence"], *body["timeline"]]
    )
    assert lead["attribution"]["value"] in json.dumps(body["observations"])


def test_the_list_filters_and_makes_a_fixed_number_of_queries(api, operator, outage, finished):
    def listed(**params):
        with CaptureQueriesContext(connection) as queries:
            return api.get("investigations/", params).json()["results"], len(queries)

    listed()
    _, queries = listed()
    replay(operator, str(outage))
    api.post("investigations/", {"subject": {"incident": "INC-1"}})
    assert (len(listed()[0]), listed()[1]) == (3, queries)
    assert len(listed(outcome="root_cause")[0]) == 2
    assert len(listed(incident="INC-1")[0]) == 1


def test_roles_scopes_teams_and_switches(team, member, api, finished):
    path, start = f"investigations/{finished.pk}/", {"subject": {"alert": "a"}}
    for reader in (Api(member, "read"), Api(make_member(team, "auditor"), "read")):
        assert reader.get(path).status_code == 200
        assert (
            reader.post("investigations/", start).status_code
            == reader.post(f"{path}rerun/").status_code
            == 403
        )
    outsider = Api(make_member(make_team(), "owner"), "read", "report")
    assert outsider.get(path).status_code == outsider.post(f"{path}rerun/").status_code == 404
    assert api.get("investigations/nonsense/").status_code == 404
    assert Api(make_agent(team), "report").post(f"{path}rating/", {"rating": "wrong"}).status_code == 403

    Team.objects.update(rerun=False)
    assert api.post(f"{path}rerun/").json()["code"] == "switched_off"
    Team.objects.update(investigations=False)
    assert api.post("investigations/", start).json()["code"] == "switched_off"
    assert api.get(path).status_code == 200


def test_a_private_incident_answers_like_any_other_and_starts_nothing(team, api):
    make_incident(team, "INC-9", private=True)
    hidden, other = (
        api.post("investigations/", {"subject": {"incident": key}}) for key in ("INC-9", "INC-10")
    )
    varying = ("id", "url", "created_at", "subject")
    assert hidden.status_code == other.status_code
    assert hidden.json() | dict.fromkeys(varying) == other.json() | dict.fromkeys(varying)
    assert [row.incident.key for row in Investigation.objects.all()] == ["INC-10"]


def test_a_report_disappears_when_its_alert_joins_a_private_incident(team, api, admin, finished):
    make_incident(team, private=True, alerts=[finished.alert.key])
    assert api.get(f"investigations/{finished.pk}/").status_code == 404
    assert api.get("investigations/").json()["results"] == []
    assert Api(admin, "read").get(f"investigations/{finished.pk}/").status_code == 200


def test_rating_it_wrong_voids_the_run_and_asks_for_a_review_of_its_note(api, finished):
    def rate(rating):
        response = api.post(f"investigations/{finished.pk}/rating/", {"rating": rating})
        finished.run.refresh_from_db()
        return response.json().get("rating"), finished.run.is_void

    assert rate("wrong") == ("wrong", True)
    assert ReviewRequest.objects.get().note_id == NoteVersion.objects.get(run=finished.run).note_id
    assert rate("partly_right") == ("partly_right", False)
    assert rate("superb") == (None, False)


def test_mcp_tools(team, work):
    agent = make_agent(team)
    started = mcp.start_investigation(agent.with_scopes(["report"]), mcp.Subject(alert="a"))
    work(Investigation.objects.get())
    assert mcp.get_investigation(agent, started["id"])["label"] == "Could not investigate"
    with pytest.raises(Forbidden):
        mcp.start_investigation(agent.with_scopes(["read"]), mcp.Subject(alert="a"))
    with pytest.raises(Forbidden):
        mcp.get_investigation(agent.with_scopes(["report"]), started["id"])


def test_the_command_goes_on_past_a_malformed_recording_and_names_its_file_and_line(team, outage, tmp_path):
    broken = shutil.copytree(outage, tmp_path / "broken")
    lines = (broken / "metrics.csv").read_text().splitlines()
    lines[6] = "soon,stock,cpu_percent,5"
    (broken / "metrics.csv").write_text("\n".join(lines))
    copy = shutil.copytree(outage, tmp_path / "copy")
    out = StringIO()
    with pytest.raises(CommandError, match=r"broken: metrics\.csv, line 7: .*soon"):
        call_command(
            "investigate", outage, broken, copy, team=team.slug, json=True, suspect=["mail"], stdout=out
        )

    first, second = map(json.loads, out.getvalue().splitlines())
    assert (first["outcome"], first["suspects"][0]) == ("root_cause", "stock")
    assert "mail" in {hypothesis["service"] for hypothesis in first["hypotheses"]}
    assert first["subject"] == second["subject"], "The same data is the same alert, wherever it lies."
    assert NoteVersion.objects.get().services[0] == "stock"


def test_the_command_prints_a_summary_for_people(team, outage):
    out = StringIO()
    call_command("investigate", outage, "--flow", "six_stage", team=team.slug, stdout=out)
    assert out.getvalue().startswith(f"{outage.name}: Root cause identified")
    assert Investigation.objects.get().get_absolute_url() in out.getvalue()
