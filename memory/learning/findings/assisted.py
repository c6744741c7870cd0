"""The drafter and the judge that a language model backs. Code checks all that they return."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from memory import llm
from memory.learning.findings.finished import Finished
from memory.learning.findings.values import Proposal, Value
from memory.notes.models import NoteVersion
from memory.notes.rules import KNOWLEDGE_LIMIT, TITLE_LIMIT, Category

PROMPTS = Path(__file__).parent / "prompts"
SECONDS = 120
DATA_LIMIT = 40_000


class DraftedNote(Value):
    title: str = Field(min_length=1, max_length=TITLE_LIMIT)
    knowledge: str = Field(min_length=1, max_length=KNOWLEDGE_LIMIT)
    category: Category | None = None
    cites: list[str]
    has_check: bool = False


class DraftedNotes(Value):
    notes: list[DraftedNote] = Field(max_length=3)


class NoteGrade(Value):
    note: str
    score: int = Field(ge=0, le=100)
    reason: str = Field(min_length=1, max_length=1000)


class NoteReview(Value):
    note: str
    verdict: Literal["helped", "unused", "contradicted", "harmful"]
    reason: str = Field("", max_length=1000)
    cites: list[str] = []


class Curation(Value):
    note: str
    action: Literal["deprecate", "replace"]
    reason: str = Field(min_length=1, max_length=1000)
    cites: list[str]
    title: str = Field("", max_length=TITLE_LIMIT)
    knowledge: str = Field("", max_length=KNOWLEDGE_LIMIT)


class Judgement(Value):
    grades: list[NoteGrade] = []
    reviews: list[NoteReview] = []
    curation: list[Curation] = []


def draft(finished: Finished) -> list[Proposal]:
    data = {**finished.for_model(), "recalled": _shown(finished.recalled)}
    answer = llm.ask(DraftedNotes, PROMPTS / "draft.md", data, limit=DATA_LIMIT, seconds=SECONDS)
    return [
        Proposal(
            **note.model_dump(exclude={"has_check"}),
            check=finished.findings.check if note.has_check else None,
        )
        for note in answer.notes
    ]


def judge(finished: Finished) -> Judgement:
    unseen = finished.shadows if finished.concluded else []

    def check(judgement: Judgement) -> None:
        if missing := {str(note.note_id) for note in unseen} - {grade.note for grade in judgement.grades}:
            raise ValueError(f"These unseen notes have no grade: {', '.join(sorted(missing))}.")

    data = {**finished.for_model(), "unseen": _shown(unseen), "recalled": _shown(finished.recalled)}
    return llm.ask(Judgement, PROMPTS / "judge.md", data, limit=DATA_LIMIT, check=check, seconds=SECONDS)


def _shown(versions: list[NoteVersion]) -> list[dict[str, Any]]:
    return [
        {"note": version.note_id, "title": version.title, "knowledge": version.knowledge}
        | ({"check": version.signal_check} if version.signal_check else {})
        for version in versions
    ]
