"""What a finished run hands to memory, and what memory does with it."""

from memory.learning.findings.actions import hand_in, report_findings, set_void
from memory.learning.findings.processing import learn_now
from memory.learning.findings.values import Check, Findings, Proposal, Review, Submission

__all__ = [
    "Check",
    "Findings",
    "Proposal",
    "Review",
    "Submission",
    "hand_in",
    "learn_now",
    "report_findings",
    "set_void",
]
