"""The flows and budgets, on real readings, with a reasoner that does as each test says."""

import threading
from types import SimpleNamespace

import pytest

from investigations.connectors.tools import failures
from investigations.connectors.tools.requests import InspectMetrics, ScanLogs, ScanMetrics, ScanTraces
from investigations.pipeline.flows import investigate
from investigations.pipeline.flows.facts import window
from investigations.pipeline.flows.recorder import Recorder
from investigations.pipeline.stages import STAGES
from investigations.reasoners.budget import Budget, Cancelled, Meter
from investigations.verdict import answers as a
from investigations.verdict.evidence import Obstacle
from investigations.verdict.lines import Flow, Outcome, Tier
from tests.investigations.outage import FIRED, open_case, write_outage
from tests.secret_samples import SAMPLES


def hypothesis(service="stock", cites=("o1",), axis="capacity"):
    return a.Hypothesis(
        axis=axis, service=service, statement="It is full.", decisive_test="Look.", cites=cites
    )


def inquiry(service):
    evidence = a.Evidence(text="So.", cites=["o1", "o2"], weight="decisive", supports=service == "stock")
    return a.Inquiry(evidence=[evidence], decisive_test="o1")


def reasoner(**stages):
    """Blames stock on sound evidence, and rules out whatever else it is asked about."""

    def triage(case, tools):
        tools.read(ScanMetrics())
        tools.read(ScanTraces())
        return a.Triage()

    def score(case, lines):
        status = {True: "supported", False: "refuted"}
        return a.Scores(
            scores=[
                a.Score(line=line.id, status=status[line.evidence[0].supports], confidence=80, reason="So.")
                for line in lines
            ]
        )

    lead = a.Lead(
        hypothesis=hypothesis(), inquiry=inquiry("stock"), status="supported", confidence=90, reason=""
    )
    held = a.Attack(angle="timing", text="It came first.", survived=True, cites=["o1"])
    usual = {
        "triage": triage,
        "draft": lambda case, tools: a.Draft(hypotheses=[hypothesis()]),
        "investigate": lambda case, line, tools: inquiry(line.hypothesis.service),
        "score": score,
        "attribute": lambda *_: a.Attribution(kind="endpoint", value="GET /levels", cites=["o2"]),
        "challenge": lambda *_: a.Challenge(attacks=[held], confidence=90),
        "write": lambda case, verdict: a.Writeup(summary="Written.", narrative=[], cause=verdict.line),
        "track": lambda *_: a.Leads(leads=[lead]),
        "combine": lambda case, reports: reports[0],
        "conclude": lambda case: a.Conclusion(
            kind="root_cause", line="h1", confidence=90, cites=["o1", "o2"]
        ),
        "review": lambda *_: a.Review(action="accept", reason="Sound."),
    }
    return SimpleNamespace(**usual | stages)


class Stages(Recorder):
    def __init__(self):
        self.stages = []

    def entered(self, stage, case):
        self.stages.append(stage)


@pytest.mark.parametrize("flow", Flow)
def test_a_flow_goes_through_its_stages_to_a_root_cause(outage, flow):
    recorder = Stages()
    ending = investigate(*open_case(outage), reasoner(), flow, recorder=recorder)
    assert recorder.stages == list(STAGES[flow])
    verdict = ending.verdict
    assert (verdict.outcome, verdict.tier, verdict.suspects) == (Outcome.ROOT_CAUSE, Tier.HIGH, ["stock"])


def test_a_run_fails_when_no_hypothesis_survives_the_citation_check(outage):
    drafts = a.Draft(hypotheses=[hypothesis(cites=[]), hypothesis(cites=["o1", "o77"])])
    case, sources = open_case(outage)
    assert investigate(case, sources, reasoner(draft=lambda *_: drafts)).verdict.outcome == Outcome.FAILED
    assert case.lines == []


def test_a_fresh_round_follows_a_refutation_and_leaves_out_what_was_ruled_out(outage):
    def draft(case, tools):
        return a.Draft(hypotheses=[hypothesis("mail"), *[hypothesis("stock")] * (case.round > 1)])

    case, sources = open_case(outage)
    assert investigate(case, sources, reasoner(draft=draft)).verdict.outcome == Outcome.ROOT_CAUSE
    assert [(line.round, line.hypothesis.service) for line in case.lines] == [(1, "mail"), (2, "stock")]


def test_there_are_at_most_two_fresh_rounds(outage):
    case, sources = open_case(outage)
    guessing = reasoner(draft=lambda case, tools: a.Draft(hypotheses=[hypothesis(f"guess-{case.round}")]))
    assert investigate(case, sources, guessing).verdict.outcome == Outcome.INCONCLUSIVE
    assert [line.round for line in case.lines] == [1, 2, 3]


@pytest.mark.parametrize(("progresses", "rounds"), [(True, 3), (False, 2)])
def test_unsettled_triage_repeats_while_it_makes_progress(outage, progresses, rounds):
    asked = []

    def triage(case, tools):
        asked.append(tools.read(InspectMetrics(service="stock", metric=str(progresses * len(asked)))))
        return a.Triage(settled=False)

    investigate(*open_case(outage), reasoner(triage=triage))
    assert len(asked) == rounds


def test_a_suspect_is_tested_first_and_four_lines_run_at_once(outage):
    order, together = [], threading.Barrier(4)
    names = ["a", "b", "c", "d", "mail"]

    def follow(case, line, tools):
        order.append(line.hypothesis.service)
        if line.hypothesis.service != "mail":
            together.wait(10)
        return a.Inquiry()

    drafts = a.Draft(hypotheses=[hypothesis(name) for name in names])
    case, sources = open_case(outage, suspects=["mail"])
    investigate(case, sources, reasoner(draft=lambda *_: drafts, investigate=follow))
    assert order[0] == "mail"
    assert {line.standing_label for line in case.lines} == {"Not tested"}


def test_the_lines_of_a_stage_share_its_tool_calls_and_a_repeat_is_free(outage):
    def follow(case, line, tools):
        for number in range(20):
            tools.read(InspectMetrics(service="stock", metric=f"{line.id}-{number}"))
            assert tools.read(ScanMetrics())[0].id == "o1"
        return inquiry("stock")

    drafts = a.Draft(hypotheses=[hypothesis(axis=axis) for axis in a.Axis])
    meter = Meter()
    ending = investigate(
        *open_case(outage), reasoner(draft=lambda *_: drafts, investigate=follow), meter=meter
    )
    assert meter.tool_calls == 2 + 30
    assert meter.notices == ["Investigate reached its limit of 30 tool calls and reported what it had."]
    assert ending.verdict.outcome == Outcome.ROOT_CAUSE


def test_out_of_time_it_reads_nothing_more_and_still_writes_a_verdict(outage):
    meter = Meter(Budget(seconds=60))

    def follow(case, line, tools):
        meter.began -= 60
        assert tools.read(ScanLogs()) == []
        return inquiry("stock")

    ending = investigate(*open_case(outage), reasoner(investigate=follow), meter=meter)
    assert (ending.writeup.summary, meter.tool_calls) == ("Written.", 2)
    assert "60 seconds" in meter.notices[0]


def test_cancelling_stops_a_stage_at_its_next_call(outage):
    meter = Meter()

    def follow(case, line, tools):
        meter.cancelled.set()
        tools.read(ScanLogs())
        pytest.fail("The stage went on.")

    with pytest.raises(Cancelled):
        investigate(*open_case(outage), reasoner(investigate=follow), meter=meter)


class Broken:
    def __init__(self, error):
        self.error = error

    def series(self, window, focus):
        raise self.error


@pytest.mark.parametrize(
    ("error", "obstacle", "six_stage"),
    [
        (failures.Refused("401"), Obstacle.REFUSED, Outcome.BLOCKED),
        (failures.TimedOut("Slow"), Obstacle.UNAVAILABLE, Outcome.COULD_NOT_INVESTIGATE),
        (KeyError("a bug"), Obstacle.UNAVAILABLE, Outcome.COULD_NOT_INVESTIGATE),
    ],
)
def test_a_connector_that_cannot_answer_is_a_blind_spot(outage, error, obstacle, six_stage):
    for flow, outcome in ((Flow.DEFAULT, Outcome.COULD_NOT_INVESTIGATE), (Flow.SIX_STAGE, six_stage)):
        case, _ = open_case(outage)
        ending = investigate(case, {"prod": Broken(error)}, reasoner(), flow)
        assert ending.verdict.outcome == outcome
        assert [(spot.signal, spot.obstacle) for spot in case.blind_spots if spot.connector] == [
            ("metrics", obstacle)
        ]
        if obstacle == Obstacle.REFUSED:
            assert ending.writeup.next_steps == ["Re-authorise the connector prod, then rerun."]


def test_with_nothing_connected_the_next_step_is_to_connect_something(outage):
    ending = investigate(open_case(outage)[0], {}, reasoner(), Flow.SIX_STAGE)
    assert ending.verdict.outcome == Outcome.BLOCKED
    assert "Add a connector that reads metrics, then rerun." in ending.writeup.next_steps


def test_a_review_sends_the_run_back_twice_at_most_and_then_it_is_no_root_cause(outage):
    tracks = []

    def track(case, kind, question, tools):
        tracks.append((case.round, kind, question))
        return reasoner().track()

    doubting = reasoner(track=track, review=lambda *_: a.Review(action="send_back", reason="And the cache?"))
    ending = investigate(*open_case(outage), doubting, Flow.SIX_STAGE)
    assert {kind for _, kind, _ in tracks[:2]} == {"signal", "context"}
    assert tracks[2:] == [(2, "follow_up", "And the cache?"), (3, "follow_up", "And the cache?")]
    assert ending.verdict.outcome == Outcome.BEST_EFFORT


@pytest.mark.parametrize(
    ("proposed", "cites", "action", "asked", "outcome"),
    [
        ("root_cause", ["o1"], "downgrade", "contributing_factor", Outcome.BEST_EFFORT),
        ("contributing_factor", ["o1"], "downgrade", "root_cause", Outcome.BEST_EFFORT),
        ("contributing_factor", ["o1"], "upgrade", "root_cause", Outcome.ROOT_CAUSE),
        ("contributing_factor", [], "upgrade", "root_cause", Outcome.INCONCLUSIVE),
    ],
)
def test_a_review_moves_the_verdict_only_as_far_as_its_citations_earn(
    outage, proposed, cites, action, asked, outcome
):
    other = a.Conclusion(kind=asked, line="h1", confidence=90, cites=["o1", "o2"])
    reviewing = reasoner(
        conclude=lambda case: a.Conclusion(kind=proposed, line="h1", confidence=90, cites=cites),
        review=lambda *_: a.Review(action=action, reason="So.", conclusion=other),
    )
    assert investigate(*open_case(outage), reviewing, Flow.SIX_STAGE).verdict.outcome == outcome


def test_a_secret_in_a_log_line_is_gone_before_any_reasoner_sees_it(tmp_path):
    sample = SAMPLES[0]
    case, sources = open_case(write_outage(tmp_path, mail_logs=f"login failed with {sample.text}"))
    investigate(case, sources, reasoner(triage=lambda case, tools: tools.read(ScanLogs()) and a.Triage()))
    assert "login failed" in case.observations["o1"].text
    assert sample.value not in case.observations["o1"].text


@pytest.mark.parametrize(("began", "end"), [("12:05", "12:05"), ("14:00", "12:15")])
def test_the_window_never_passes_the_moment_that_the_run_began(began, end):
    hour, minute = map(int, began.split(":"))
    assert [f"{at:%H:%M}" for at in window(FIRED, FIRED.replace(hour=hour, minute=minute))] == ["11:30", end]
