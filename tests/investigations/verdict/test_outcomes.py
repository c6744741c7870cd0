from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from investigations.connectors.tools.readings import Anomaly, Reading
from investigations.connectors.tools.requests import ScanMetrics
from investigations.verdict import citations, outcomes, wording
from investigations.verdict.answers import (
    Attack,
    Attribution,
    Challenge,
    Conclusion,
    Event,
    Evidence,
    Hypothesis,
    Inquiry,
    NoteReview,
    Score,
    Statement,
    Status,
    Weight,
    Writeup,
)
from investigations.verdict.evidence import BlindSpot, Observation, Obstacle
from investigations.verdict.lines import Flow, Line, Outcome, Tier

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def seen(id, signal, abnormal=None, connector="stack", alerting=False, summary="Nothing moved."):
    anomaly = {"symptom": "latency", "signal": "p95", "direction": "up", "subject": "GET /stock"}
    anomaly |= {"normal": 1, "now": 9, "strength": 0.9, "onset": NOON, "text": "slow"}
    reading = Reading(
        summary=summary,
        signal=signal,
        runtime=signal != "changes",
        query="asked about billing",
        start=NOON,
        end=NOON,
        examined=["stock", "web"],
        anomalies=[Anomaly(service=abnormal, **anomaly)] if abnormal else [],
        alerting=alerting,
    )
    return id, Observation(id, connector, ScanMetrics(), reading)


SEEN = dict(
    [
        seen("metrics", "metrics", "stock"),
        seen("more_metrics", "metrics", "stock"),
        seen("other_metrics", "metrics", "stock", connector="second"),
        seen("traces", "traces", "stock"),
        seen("quiet_logs", "logs"),
        seen("deploy", "changes", summary="stock deployed 4f2a91c"),
        seen("alert", "metrics", "web", alerting=True),
    ]
)


def line(
    decisive=("metrics", "traces"),
    *,
    service="stock",
    test="metrics",
    status="supported",
    scored=80,
    challenged=90,
    survived=True,
    value="GET /stock",
    value_in="metrics",
    supports=True,
    monitor_fault=False,
    id="h1",
    seen=SEEN,
):
    """A line as the default flow builds it from a reasoner's answers."""
    hypothesis = Hypothesis(
        axis="capacity",
        service=service,
        statement=f"{service} is saturated.",
        decisive_test="Read its CPU.",
        cites=["metrics"],
        monitor_fault=monitor_fault,
    )
    evidence = [Evidence(text="So.", cites=[cite], weight="decisive", supports=supports) for cite in decisive]
    made = citations.with_inquiry(
        Line(id=id, hypothesis=hypothesis), Inquiry(evidence=evidence, decisive_test=test), seen
    )
    made = citations.with_score(made, Score(line=id, status=status, confidence=scored, reason="r"), seen)
    made = citations.with_attribution(made, Attribution(kind="endpoint", value=value, cites=[value_in]), seen)
    if challenged is not None:
        attack = Attack(angle="timing", text="Before the onset.", survived=survived, cites=["metrics"])
        made = citations.with_challenge(made, Challenge(attacks=[attack], confidence=challenged), seen)
    return made


def missed(verdict):
    return [condition.name for condition in verdict.conditions if not condition.met]


@pytest.mark.parametrize(
    ("confidence", "tier"), [(70, Tier.MEDIUM), (84, Tier.MEDIUM), (85, Tier.HIGH), (100, Tier.HIGH)]
)
def test_all_four_conditions_make_a_root_cause(confidence, tier):
    verdict = outcomes.settle([line(challenged=confidence)], SEEN)
    assert (verdict.outcome, verdict.tier, verdict.confidence) == (Outcome.ROOT_CAUSE, tier, confidence)


@pytest.mark.parametrize(
    ("change", "condition"),
    [
        ({"challenged": 69}, "confidence"),
        ({"challenged": None}, "confidence"),
        ({"scored": 65, "survived": False}, "confidence"),
        ({"test": None}, "decisive_test"),
        ({"test": "o99"}, "decisive_test"),
        ({"decisive": ["metrics"]}, "two_sources"),
        ({"decisive": ["metrics", "more_metrics"]}, "two_sources"),
        ({"decisive": ["metrics", "deploy"]}, "two_sources"),
        ({"decisive": ["metrics", "quiet_logs"]}, "two_sources"),
        ({"decisive": ["metrics", "o99"]}, "two_sources"),
        ({"value": "GET /invented"}, "attribution"),
        ({"value": "billing"}, "attribution"),
        ({"value": "stock"}, "attribution"),
        ({"value": " "}, "attribution"),
        ({"value_in": "quiet_logs"}, "attribution"),
    ],
)
def test_dropping_any_condition_loses_the_root_cause(change, condition):
    verdict = outcomes.settle([line(**change)], SEEN)
    assert (verdict.outcome, verdict.tier, missed(verdict)) == (Outcome.BEST_EFFORT, None, [condition])


def test_two_connectors_metrics_are_two_sources_and_a_commit_is_an_attribution():
    made = line(["metrics", "other_metrics"], value="4f2a91c", value_in="deploy")
    assert outcomes.settle([made], SEEN).outcome == Outcome.ROOT_CAUSE


def test_evidence_is_decisive_only_where_the_tool_measured_that_service_as_abnormal():
    made = line(service="web", challenged=100)
    assert {item.weight for item in made.evidence} == {Weight.SUPPORTING}
    assert outcomes.settle([made], SEEN).confidence == 60


def test_a_service_that_no_reading_names_cannot_be_supported():
    assert line(service="billing").status == Status.INCONCLUSIVE


def test_a_refutation_needs_evidence_against():
    assert line(status="refuted").status == Status.INCONCLUSIVE
    assert line(status="refuted", supports=False).status == Status.REFUTED


def test_without_support_the_best_standing_lead_is_the_suspected_area():
    lines = [line(status="refuted", supports=False, service="web"), line(status="inconclusive", id="h2")]
    verdict = outcomes.settle(lines, SEEN)
    assert (verdict.outcome, verdict.line, verdict.suspects) == (Outcome.INCONCLUSIVE, "h2", ["stock"])
    assert outcomes.settle(lines[:1], SEEN).line is None
    assert outcomes.settle([], {}).outcome == Outcome.COULD_NOT_INVESTIGATE


def test_only_a_round_that_refutes_decisively_and_supports_nothing_earns_another():
    refuted = line(status="refuted", supports=False)
    assert outcomes.earns_fresh_round([refuted, line(status="inconclusive")])
    assert not outcomes.earns_fresh_round([refuted, line()])
    assert not outcomes.earns_fresh_round([line(status="inconclusive")])


def test_a_monitor_is_to_blame_only_if_its_signal_was_read_and_nothing_else_shows_trouble():
    def outcome(observations):
        made = line(
            ["metrics", "quiet_logs"], service="web", monitor_fault=True, seen=observations, value_in="traces"
        )
        return outcomes.settle([made], observations).outcome

    assert outcome(SEEN) == Outcome.ROOT_CAUSE
    assert outcome({id: o for id, o in SEEN.items() if id != "alert"}) == Outcome.BEST_EFFORT
    assert outcome(SEEN | dict([seen("errors", "logs", "web")])) == Outcome.BEST_EFFORT


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    decisive=st.lists(st.sampled_from([*SEEN, "o99"]), max_size=4),
    service=st.sampled_from(["stock", "web", "billing"]),
    scored=st.integers(0, 100),
    challenged=st.integers(0, 100),
    survived=st.booleans(),
)
def test_no_answer_makes_a_root_cause_of_a_service_that_two_sources_do_not_show(**answers):
    verdict = outcomes.settle([line(**answers)], SEEN)
    assert verdict.outcome != Outcome.ROOT_CAUSE or verdict.suspects == ["stock"]
    if not answers["survived"]:
        assert (verdict.confidence or 0) <= answers["scored"]


def conclude(cites, made=None, kind="root_cause", spots=(), observations=SEEN, signal=None):
    conclusion = Conclusion(kind=kind, line="h1", confidence=95, cites=cites)
    lines = [made or line()] if observations else []
    return outcomes.settle_conclusion(conclusion, lines, observations, spots, signal)


@pytest.mark.parametrize("cites", [[], ["o99"], ["deploy"], ["alert"], ["metrics", "o99"]])
def test_six_stage_verdict_without_runtime_readings_is_inconclusive(cites):
    assert conclude(cites).outcome == Outcome.INCONCLUSIVE


def test_six_stage_root_cause_on_one_source_stays_below_high():
    assert conclude(["metrics", "traces"]).tier == Tier.HIGH
    verdict = conclude(["metrics"], line(["metrics"]))
    assert (verdict.outcome, verdict.tier, verdict.confidence) == (Outcome.ROOT_CAUSE, Tier.MEDIUM, 84)


def test_six_stage_claim_without_decisive_evidence_is_a_contributing_factor():
    assert conclude(["quiet_logs"]).outcome == Outcome.BEST_EFFORT
    assert conclude(["metrics"], kind="contributing_factor").outcome == Outcome.BEST_EFFORT


def test_six_stage_misfired_monitor_is_a_root_cause():
    made = line(["alert", "quiet_logs"], service="web", monitor_fault=True)
    assert conclude(["alert", "quiet_logs"], made).outcome == Outcome.ROOT_CAUSE


def test_six_stage_is_blocked_only_when_otherwise_inconclusive():
    refused = [BlindSpot("logs", Obstacle.REFUSED, "401", "loki")]
    slow = [BlindSpot("logs", Obstacle.UNAVAILABLE, "Timed out", "loki")]
    missing = [BlindSpot(s, Obstacle.NOT_CONNECTED, "") for s in ("metrics", "logs", "traces")]
    assert conclude([], spots=refused).outcome == Outcome.BLOCKED
    assert conclude(["metrics"], spots=refused).outcome == Outcome.ROOT_CAUSE
    assert conclude([], spots=missing, observations={}).outcome == Outcome.BLOCKED
    assert conclude([], spots=missing[:1], signal="metrics").outcome == Outcome.BLOCKED
    assert conclude([], spots=missing[1:], signal="metrics").outcome == Outcome.INCONCLUSIVE
    assert conclude([], spots=slow, observations={}).outcome == Outcome.COULD_NOT_INVESTIGATE


def test_labels():
    assert [outcomes.label(outcome, Flow.DEFAULT) for outcome in Outcome] == [
        "Root cause identified",
        "Inconclusive — needs human",
        "Inconclusive — needs human",
        "Blocked",
        "Could not investigate",
        "Failed",
        "Cancelled",
    ]
    assert outcomes.label(Outcome.BEST_EFFORT, Flow.SIX_STAGE) == "Contributing factor identified"


def test_a_writeup_keeps_only_what_it_cites_and_cannot_promote_a_hypothesis():
    lines = [line(["metrics"]), line(id="h2", service="web", status="refuted", supports=False)]
    verdict = outcomes.settle(lines, SEEN)
    events = [("h1", ["metrics"]), ("h2", ["metrics"]), (None, ["metrics"]), (None, []), (None, ["o99"])]
    writeup = Writeup(
        summary="It was stock.",
        cause="h1",
        narrative=[Statement(text="Kept.", cites=["traces"]), Statement(text="Lost.", cites=["a-note"])],
        timeline=[Event(at=NOON, text="x", status="established", line=h, cites=c) for h, c in events],
        notes=[NoteReview(note="n1", verdict="contradicted"), NoteReview(note="n2", verdict="helped")],
    )
    checked = wording.checked_writeup(writeup, verdict, lines, SEEN, {"n1"})
    assert [event.status for event in checked.timeline] == ["suspected", "ruled_out", "established"]
    assert [part.text for part in checked.narrative] == ["Kept."]
    assert checked.notes == [NoteReview(note="n1", verdict="unused")]

    about_refuted = writeup.model_copy(update={"cause": "h2", "summary": "It was web."})
    replaced = wording.checked_writeup(about_refuted, verdict, lines, SEEN, set())
    assert replaced.summary == "Suspected, not confirmed: stock is saturated."
