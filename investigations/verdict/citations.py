"""What is left of a reasoner's answer once code has held it against the run's observations."""

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeVar

from investigations.verdict.answers import (
    Attribution,
    Challenge,
    Evidence,
    Hypothesis,
    Inquiry,
    Score,
    Status,
    Weight,
)
from investigations.verdict.evidence import Observation
from investigations.verdict.lines import Line

Observations = Mapping[str, Observation]

CAP_WITHOUT_DECISIVE_EVIDENCE = 60
SHORTEST_ATTRIBUTION = 3


class Citing(Protocol):
    @property
    def cites(self) -> list[str]: ...


CitingT = TypeVar("CitingT", bound=Citing)


def is_cited(item: Citing, observations: Observations) -> bool:
    """One made-up citation discredits the item, even beside real ones."""
    return bool(item.cites) and all(cite in observations for cite in item.cites)


def cited(items: Iterable[CitingT], observations: Observations) -> list[CitingT]:
    return [item for item in items if is_cited(item, observations)]


def bears_out(observation: Observation, hypothesis: Hypothesis, observations: Observations) -> bool:
    """Whether the tool's own measurement agrees with the hypothesis, whatever a reasoner made of it."""
    if not hypothesis.monitor_fault:
        return observation.implicates(hypothesis.service)
    # To blame a monitor, the run must have read its signal, and no other source may show real trouble.
    watched = {other.source for other in observations.values() if other.result.alerting}
    troubled = any(
        other.result.runtime and other.source not in watched and other.implicates(hypothesis.service)
        for other in observations.values()
    )
    looked = observation.result.alerting or hypothesis.service in observation.result.examined
    return bool(watched) and not troubled and looked


def decisive_observations(line: Line, observations: Observations) -> list[Observation]:
    return [
        observations[cite]
        for item in line.evidence
        if item.supports and item.weight == Weight.DECISIVE
        for cite in item.cites
        if bears_out(observations[cite], line.hypothesis, observations)
    ]


def with_inquiry(line: Line, inquiry: Inquiry, observations: Observations) -> Line:
    def weighed(item: Evidence) -> Evidence:
        earned = any(bears_out(observations[cite], line.hypothesis, observations) for cite in item.cites)
        if item.supports and item.weight == Weight.DECISIVE and not earned:
            return item.model_copy(update={"weight": Weight.SUPPORTING})
        return item

    evidence = [weighed(item) for item in cited(inquiry.evidence, observations)]
    test = inquiry.decisive_test if inquiry.decisive_test in observations else None
    return line.model_copy(update={"evidence": evidence, "decisive_test": test})


def with_score(line: Line, score: Score, observations: Observations) -> Line:
    """A status stands only on evidence that points its way."""
    telling = [item for item in line.evidence if item.weight != Weight.CONTEXTUAL]
    service = line.hypothesis.service
    earned = {
        Status.SUPPORTED: any(
            service in observations[cite].text or bears_out(observations[cite], line.hypothesis, observations)
            for item in telling
            if item.supports
            for cite in item.cites
        ),
        Status.REFUTED: any(not item.supports for item in telling),
        Status.INCONCLUSIVE: True,
    }[score.status]
    if not earned:
        reason = "The evidence that it cites does not settle it."
        return line.model_copy(update={"status": Status.INCONCLUSIVE, "confidence": 0, "reason": reason})
    return line.model_copy(update=score.model_dump(include={"status", "confidence", "reason"}))


def with_attribution(line: Line, attribution: Attribution | None, observations: Observations) -> Line:
    """Keep an attribution that is more specific than the service's name, and that a tool returned."""
    if attribution is None or not is_cited(attribution, observations):
        return line
    value = attribution.value.strip()
    specific = len(value) >= SHORTEST_ATTRIBUTION and value.casefold() != line.hypothesis.service.casefold()
    if not specific or not any(value in observations[cite].text for cite in attribution.cites):
        return line
    return line.model_copy(update={"attribution": attribution})


def with_challenge(line: Line, challenge: Challenge, observations: Observations) -> Line:
    # An attack that succeeded is kept whatever it cites: doubt needs no proof.
    attacks = [
        attack if is_cited(attack, observations) else attack.model_copy(update={"cites": []})
        for attack in challenge.attacks
    ]
    withstood = any(attack.cites for attack in attacks) and all(attack.survived for attack in attacks)
    may_rise = withstood and not challenge.refuted
    return line.model_copy(
        update={
            "challenge": challenge.model_copy(update={"attacks": attacks}),
            "confidence": challenge.confidence if may_rise else min(challenge.confidence, line.confidence),
            "status": Status.REFUTED if challenge.refuted else line.status,
        }
    )


def capped(line: Line, observations: Observations) -> Line:
    if line.status == Status.REFUTED or decisive_observations(line, observations):
        return line
    return line.model_copy(update={"confidence": min(line.confidence, CAP_WITHOUT_DECISIVE_EVIDENCE)})
