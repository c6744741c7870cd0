"""The hypothesis that nothing is wrong but the monitor."""

from investigations.connectors.tools.readings import MonitorFit
from investigations.reasoners.analyst.picture import SCANS, Picture, inspection
from investigations.reasoners.analyst.ranking import Ranking
from investigations.reasoners.base import Tools
from investigations.reasoners.case import Case
from investigations.verdict.answers import (
    Attack,
    Attribution,
    Axis,
    Evidence,
    Hypothesis,
    Inquiry,
    Status,
    Weight,
)

USUAL_FROM = 0.05
REAL_TROUBLE = 0.45


def poor_fit(picture: Picture) -> MonitorFit | None:
    """The signal stayed normal, and either never reached the threshold or reaches it all the time."""
    seen = picture.alert_reading
    fit = seen.result.monitor if seen and not picture.symptom else None
    return fit if fit and (not fit.crossed or fit.normally_crossed >= USUAL_FROM) else None


def hypothesis(picture: Picture) -> Hypothesis | None:
    fit, seen = poor_fit(picture), picture.alert_reading
    if not fit or not seen:
        return None
    service = picture.facts.service or seen.result.examined[0]
    fault = (
        "is set inside the normal range of its signal"
        if fit.crossed
        else "fired though its signal never reached the threshold"
    )
    return Hypothesis(
        axis=Axis.CONFIGURATION,
        service=service,
        statement=f"{service} is healthy: the monitor on `{fit.metric}` {fault}.",
        decisive_test="The signal is as it was in a normal period, and no other source shows trouble.",
        cites=[seen.id],
        monitor_fault=True,
    )


def inquiry(case: Case, service: str, tools: Tools) -> Inquiry:
    for signal in SCANS:
        tools.read(inspection(signal, service))
    ranking = Ranking(picture := Picture(case))
    seen = picture.alert_reading
    if seen is None or seen.result.monitor is None:
        return Inquiry()
    evidence = [
        Evidence(
            text=seen.result.summary,
            cites=[seen.id],
            weight=Weight.DECISIVE,
            supports=bool(poor_fit(picture)),
        )
    ]
    for look in picture.looks_at(service):
        if service not in look.result.abnormal:
            text = f"Nothing in the {look.result.signal} of {service} left normal."
            evidence.append(Evidence(text=text, cites=[look.id], weight=Weight.DECISIVE))
    if ranking.suspects and ranking.suspects[0].score >= REAL_TROUBLE:
        clue = ranking.suspects[0].clues[0]
        evidence.append(
            Evidence(text=clue.anomaly.text, cites=[clue.cite], weight=Weight.SUPPORTING, supports=False)
        )
    return Inquiry(evidence=evidence, decisive_test=seen.id)


def judge(service: str, ranking: Ranking) -> tuple[Status, int, str]:
    picture = ranking.picture
    if not poor_fit(picture):
        return Status.REFUTED, 5, "The signal really did leave its normal range."
    if ranking.suspects and ranking.suspects[0].score >= REAL_TROUBLE:
        return (
            Status.INCONCLUSIVE,
            15,
            f"The monitor fits poorly, but {ranking.suspects[0].service} shows real trouble.",
        )
    quiet = {look.source for look in picture.looks_at(service) if service not in look.result.abnormal}
    return (
        Status.SUPPORTED,
        65 + 6 * min(3, len(quiet)),
        "The signal is normal, and nothing else shows real trouble.",
    )


def attribution(picture: Picture) -> Attribution | None:
    fit, seen = poor_fit(picture), picture.alert_reading
    return Attribution(kind="monitor", value=fit.metric, cites=[seen.id]) if fit and seen else None


def attacks(ranking: Ranking) -> list[Attack]:
    picture = ranking.picture
    seen = picture.alert_reading
    trouble = next((suspect for suspect in ranking.suspects if suspect.score >= REAL_TROUBLE), None)
    return [
        Attack(
            angle="coincidence",
            text=seen.result.summary if seen else "The monitor's signal could not be read.",
            survived=bool(poor_fit(picture)),
            cites=[seen.id] if seen else [],
        ),
        Attack(
            angle="alternative",
            text=trouble.clues[0].anomaly.text
            if trouble
            else "No service shows trouble that would explain the alert.",
            survived=trouble is None,
            cites=[survey.id for survey in {s.source: s for s in picture.surveys}.values()],
        ),
    ]
