"""Choosing the runs of sentences that best explain a failure."""

# ruff: noqa: E501
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from memory.incidents.rendering import Kind

from . import vocabulary as words
from .outline import Role, Sentence
from .rewording import as_an_opening
from .statements import Statement

MAX_SENTENCES = 5
MAX_CHARACTERS = 700
MAX_SEEDS = 80
ANOTHER_MATTER = re.compile(r"Separately|Unrelated|Independently|A (?:second|separate) ")
# How likely each kind of section is to hold what the authors concluded, and not what they wondered.
TRUST = {
    Role.CAUSE: 1.8,
    Role.SUMMARY: 1.0,
    Role.STORY: 0.3,
    Role.TIMELINE: -0.7,
    Role.LESSONS: -1.0,
    Role.REMEDY: -1.2,
    Role.DESIGN: -1.5,
    Role.SYMPTOMS: -2.0,
}


@dataclass(frozen=True)
class Passage:
    statements: tuple[Statement, ...]
    value: float

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(statement.terms for statement in self.statements))

    @property
    def text(self) -> str:
        return as_an_opening(" ".join(statement.text for statement in self.statements))

    @property
    def episode(self) -> str:
        return episode_of(self.statements[0].sentence)

    @property
    def is_one_item(self) -> bool:
        first, last = self.statements[0].sentence.block, self.statements[-1].sentence.block
        return first is last and first.kind is Kind.ITEM

    @property
    def start(self) -> int:
        return self.statements[0].sentence.block.start

    def overlaps(self, other: "Passage") -> bool:
        return not {each.text for each in self.statements}.isdisjoint(each.text for each in other.statements)

    @property
    def role(self) -> Role:
        return self.statements[0].sentence.role

    @property
    def label(self) -> str:
        label = self.statements[0].sentence.label
        return "" if label.endswith("?") else label


def episode_of(sentence: Sentence) -> str:
    """The heading that it is under, in a document that goes through several numbered failures."""
    return (
        sentence.matter
        if re.match(r"(?i)(?:incident|outage|event|failure|issue) #?\d\b", sentence.matter)
        else ""
    )


def passages(statements: Sequence[Statement]) -> list[Passage]:
    """Best first. They overlap, since a shorter one may fit where a longer does not."""
    runs = dict.fromkeys(run for seed in _seeds(statements) for run in _around(seed, statements))
    found = (_passage(statements[first:end], statements[end : end + 1]) for first, end in runs)
    return sorted(filter(None, found), key=lambda passage: -passage.value)


def _seeds(statements: Sequence[Statement]) -> list[int]:
    """Sentences worth a closer look. Parsing is slow, so a long document gets no more of it than a short one."""
    promise = {
        index: TRUST[sentence.role]
        + words.count(words.FAULT, sentence.text)
        + 2 * bool(words.CAUSE.search(sentence.text))
        for index, sentence in enumerate(statement.sentence for statement in statements)
        if sentence.role in TRUST
    }
    best = sorted(promise, key=lambda index: -promise[index])[:MAX_SEEDS]
    return [
        index for index in sorted(best) if statements[index].weight >= 1.2 and statements[index].is_usable
    ]


def _around(seed: int, statements: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    section = statements[seed].sentence.section
    near = [
        index
        for index in range(max(0, seed - MAX_SENTENCES), min(len(statements), seed + MAX_SENTENCES + 1))
        if statements[index].sentence.section == section
    ]
    for first in (index for index in near if index <= seed):
        for last in (index for index in near if index >= seed):
            yield first, last + 1


def _passage(run: Sequence[Statement], after: Sequence[Statement]) -> Passage | None:
    if not run[0].can_open or not run[-1].is_usable:
        return None
    kept, cost = [run[0]], 2.0 * (run[0].points_back and not run[0].leans_back) + 1.5 * run[0].leans_back
    for before, statement in pairwise(run):
        if statement.is_usable and (before is kept[-1] or not statement.leans_back):
            cost += _gap(kept[-1], statement) + 1.5 * (statement.points_back and before is not kept[-1])
            kept.append(statement)
        else:
            cost += 0.2 if statement.sentence.text.endswith(":") else 1.0
    if len(kept) > MAX_SENTENCES or (
        len(kept) > 1 and sum(len(each.plain) for each in kept) > MAX_CHARACTERS
    ):
        return None
    # "This starves the other pods" finishes the thought.
    cost += sum(
        each.leans_back and each.is_usable and each.sentence.block is run[-1].sentence.block for each in after
    )
    role = kept[0].sentence.role
    # In a section given over to the cause, even a plain sentence is part of the explanation.
    bar = 0.4 if role is Role.CAUSE else 1.2 if role is Role.TIMELINE else 0.9
    best, *rest = sorted((statement.weight for statement in kept), reverse=True)
    support = 0.6 * (sum(weight - bar for weight in rest) - cost)
    # A long entry in a timeline is not thereby a better one, so its length only breaks ties.
    return Passage(
        tuple(kept),
        TRUST[role] + best + (min(support, 1.5 + support / 10) if role is Role.TIMELINE else support),
    )


def _gap(before: Statement, after: Statement) -> float:
    """What it costs to read two sentences as one account."""
    if ANOTHER_MATTER.match(after.sentence.text):
        return 10.0
    one, other = before.sentence.block, after.sentence.block
    if one is other or after.leans_back or (one.ordered and other.ordered and one.level == other.level):
        return 0.0
    return 0.6 if len(before.terms & after.terms) >= 2 else 1.3 if after.sentence.role is Role.CAUSE else 2.5
