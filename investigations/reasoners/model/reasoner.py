from investigations.reasoners.analyst.kinds import KINDS
from investigations.reasoners.base import Reasoner, Tools, Track
from investigations.reasoners.budget import Meter
from investigations.reasoners.case import Case
from investigations.reasoners.model.asking import Asker
from investigations.reasoners.model.crosscheck import CONFIDENCE_AFTER, crosscheck
from investigations.verdict.answers import (
    Answer,
    Attribution,
    Challenge,
    Conclusion,
    Draft,
    Inquiry,
    Leads,
    Review,
    Scores,
    Triage,
    Writeup,
)
from investigations.verdict.lines import Line, Verdict
from investigations.verdict.wording import overclaim

MOST_HYPOTHESES = 10
KINDS_OF_CAUSE = {"kinds of cause": {kind.word.value: kind.test for kind in KINDS}}


class Attributed(Answer):
    attribution: Attribution | None
    """Null if no observation names anything specific."""


class ModelReasoner:
    """Answers each stage with the model or, when the model cannot, with the analyst."""

    def __init__(self, analyst: Reasoner, meter: Meter) -> None:
        self.analyst = analyst
        self.asker = Asker(meter)
        self.ask = self.asker.ask

    def triage(self, case: Case, tools: Tools) -> Triage:
        self.tools = tools  # The review is given none, and code's own check there needs them.
        triage = self.ask(Triage, "triage", case, tools)
        if triage and tools.signals and not self.asker.meter.tool_calls:
            self.asker.give_up("The model answered without reading any telemetry")
            triage = None
        return triage or self.analyst.triage(case, tools)

    def draft(self, case: Case, tools: Tools) -> Draft:
        if draft := self.ask(Draft, "draft", case, tools, data=KINDS_OF_CAUSE):
            return draft.model_copy(update={"hypotheses": draft.hypotheses[:MOST_HYPOTHESES]})
        return self.analyst.draft(case, tools)

    def investigate(self, case: Case, line: Line, tools: Tools) -> Inquiry:
        inquiry = self.ask(Inquiry, "investigate", case, tools, about=line.id, data={"yours": line.id})
        return inquiry or self.analyst.investigate(case, line, tools)

    def score(self, case: Case, lines: list[Line]) -> Scores:
        ids = [line.id for line in lines]

        def check(answer: Scores) -> None:
            if missing := sorted({*ids} - {score.line for score in answer.scores}):
                raise ValueError(f"Also score {', '.join(missing)}.")

        return self.ask(Scores, "score", case, data={"yours": ids}, check=check) or self.analyst.score(
            case, lines
        )

    def attribute(self, case: Case, line: Line, tools: Tools) -> Attribution | None:
        answer = self.ask(Attributed, "attribute", case, tools, about=line.id, data={"yours": line.id})
        return answer.attribution if answer else self.analyst.attribute(case, line, tools)

    def challenge(self, case: Case, line: Line, tools: Tools) -> Challenge:
        # First, so that the model cannot spend the calls that it needs.
        hit = crosscheck(case, line, tools)
        challenge = self.ask(Challenge, "challenge", case, tools, about=line.id, data={"yours": line.id})
        challenge = challenge or self.analyst.challenge(case, line, tools)
        if hit is None:
            return challenge
        confidence = min(challenge.confidence, CONFIDENCE_AFTER)
        return challenge.model_copy(update={"attacks": [*challenge.attacks, hit], "confidence": confidence})

    def track(self, case: Case, track: Track, question: str, tools: Tools) -> Leads:
        data = {"question": question, **KINDS_OF_CAUSE}
        leads = self.ask(Leads, "track", case, tools, about=track, data=data)
        return leads or self.analyst.track(case, track, question, tools)

    def combine(self, case: Case, reports: list[Leads]) -> Leads:
        data = {f"report {number}": report for number, report in enumerate(reports, 1)}
        return self.ask(Leads, "combine", case, data=data) or self.analyst.combine(case, reports)

    def conclude(self, case: Case) -> Conclusion:
        return self.ask(Conclusion, "conclude", case) or self.analyst.conclude(case)

    def review(self, case: Case, conclusion: Conclusion, verdict: Verdict) -> Review:
        review = self.ask(Review, "review", case, data={"conclusion": conclusion, "verdict": verdict})
        review = review or self.analyst.review(case, conclusion, verdict)
        upgraded = review.conclusion if review.action == "upgrade" else None
        line = case.line(conclusion.line or (upgraded.line if upgraded else None))
        if review.action != "send_back" and line and (hit := crosscheck(case, line, self.tools)):
            lowered = review.conclusion if review.action == "downgrade" else conclusion
            kept = lowered and lowered.kind != "inconclusive"
            lesser = Conclusion(
                kind="contributing_factor" if kept else "inconclusive", confidence=CONFIDENCE_AFTER
            )
            return Review(action="downgrade", reason=hit.text, conclusion=lesser)
        return review

    def write(self, case: Case, verdict: Verdict) -> Writeup:
        def check(writeup: Writeup) -> None:
            if problem := overclaim(writeup, verdict, case.lines, case.facts.service):
                raise ValueError(problem)

        writeup = self.ask(Writeup, "write", case, data={"verdict": verdict}, check=check)
        return writeup or self.analyst.write(case, verdict)
