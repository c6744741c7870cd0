"""What became of each file, and the counts with which a seeding ends."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from memory.incidents.models import Document
from memory.learning.proposals import Fate, Proposal


class State(StrEnum):
    SEEDED = "seeded"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class Result:
    name: str
    document: Document | None = None
    state: State = State.UNCHANGED
    detail: str = ""
    proposals: list[Proposal] = field(default_factory=list)
    needs_review: int = 0
    """Notes whose quotes have gone from the document."""

    def count(self, fate: Fate) -> int:
        return sum(proposal.fate == fate for proposal in self.proposals)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "document": self.document and self.document.pk,
            "state": self.state,
            "detail": self.detail,
            "notes": [
                each.version.note_id for each in self.proposals if each.version and each.fate == Fate.PROPOSED
            ],
        }


def totals(results: Sequence[Result]) -> dict[str, Any]:
    states = Counter(result.state for result in results)
    proposals = [proposal for result in results for proposal in result.proposals]
    fates = Counter(proposal.fate for proposal in proposals)
    return {
        "documents": len(results),
        **{state.value: states[state] for state in State},
        "without_notes": sum(
            result.state == State.SEEDED and not any(each.version for each in result.proposals)
            for result in results
        ),
        "proposed": fates[Fate.PROPOSED],
        "corroborated": fates[Fate.CORROBORATED],
        "discarded": dict(Counter(proposal.discard for proposal in proposals if proposal.discard)),
        "needs_review": sum(result.needs_review for result in results),
    }
