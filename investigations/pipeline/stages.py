"""The stages of the two flows."""

from enum import StrEnum

from investigations.verdict.lines import Flow


class Stage(StrEnum):
    GATHER_FACTS = "gather_facts"
    TRIAGE_SIGNAL = "triage_signal"
    DRAFT_HYPOTHESES = "draft_hypotheses"
    MEASURE = "measure"
    INVESTIGATE = "investigate"
    SCORE_EVIDENCE = "score_evidence"
    ATTRIBUTE_CAUSE = "attribute_cause"
    CHALLENGE_FINDINGS = "challenge_findings"
    COMBINE_FINDINGS = "combine_findings"
    WRITE_VERDICT = "write_verdict"
    REVIEW_VERDICT = "review_verdict"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ").capitalize()


STAGES = {
    Flow.DEFAULT: (
        Stage.GATHER_FACTS,
        Stage.TRIAGE_SIGNAL,
        Stage.DRAFT_HYPOTHESES,
        Stage.INVESTIGATE,
        Stage.SCORE_EVIDENCE,
        Stage.ATTRIBUTE_CAUSE,
        Stage.CHALLENGE_FINDINGS,
        Stage.WRITE_VERDICT,
    ),
    Flow.SIX_STAGE: (
        Stage.GATHER_FACTS,
        Stage.MEASURE,
        Stage.INVESTIGATE,
        Stage.COMBINE_FINDINGS,
        Stage.WRITE_VERDICT,
        Stage.REVIEW_VERDICT,
    ),
}
