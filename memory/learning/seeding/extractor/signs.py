"""How a failure shows: what people saw, and what the logs said."""

# ruff: noqa: E501
import re
from collections.abc import Sequence

from memory.incidents.rendering import Block, Kind
from memory.screening import REDACTED
from memory.search.terms import terms

from . import vocabulary as words
from .outline import Role
from .statements import Statement
from .vocabulary import count

MAX_CONSIDERED = 60
TRUST = {Role.SYMPTOMS: 1.0, Role.SUMMARY: 1.0, Role.STORY: 0.5, Role.CAUSE: 0.0, Role.TIMELINE: -0.3}
PRECISE = re.compile(
    r"""\b[45]\d\ds?\b|\b[45]xx|["“`]|(?<!\w)'\w|\bp9\d|\b[A-Z]\w+(?:Error|Exception|Off|ing state)"""
)
MESSAGE = re.compile(r"(?<![\w/.=-])[A-Za-z][A-Za-z' ,]{20,100}[a-z](?![\w/=-])")


def symptom(statements: Sequence[Statement], told: Sequence[Statement]) -> Statement | None:
    """The sentence that best says what was seen, if it adds to those already `told`."""
    known = frozenset().union(*(statement.terms for statement in told))
    seen = [
        each
        for each in statements
        if each.sentence.role in TRUST and words.SYMPTOM.search(each.sentence.text)
    ]
    scores = {
        index: _score(statement) - 0.05 * index
        for index, statement in enumerate(seen[:MAX_CONSIDERED])
        if statement.is_complete
        and statement.weight < 4.5
        and not (
            statement.leans_back or statement.points_back or statement.sentence.text.endswith((":", "?"))
        )
        and not words.DISMISSAL.search(statement.sentence.text)
        and not words.TALLY.search(statement.plain)
        and not re.search(
            rf"(?i){re.escape(REDACTED)}|https?://|\b(?:outage|incident|someone)s?\b", statement.text
        )
        and len(statement.terms - known) >= 0.4 * len(statement.terms)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return seen[best] if best is not None and scores[best] >= 1.5 else None


def _score(statement: Statement) -> float:
    text = statement.text
    return (
        TRUST[statement.sentence.role]
        + min(count(words.SYMPTOM, text), 2) * 0.8
        + bool(words.OBSERVER.search(text)) * 0.6
        + bool(PRECISE.search(text)) * 0.8
        - bool(words.CAUSE.search(text)) * 1.2
        - bool(words.RESPONSE.search(text) or words.PLAN.search(text) or words.DOUBT.search(text)) * 2.5
        - bool(words.PROCESS.search(text) or re.search(r"(?i)\b(?:we|again|still|another)\b", text)) * 1.2
        - max(0, len(text) - 160) * 0.02
    )


def log_message(blocks: Sequence[Block], about: frozenset[str]) -> str:
    """An error from a pasted log. It must share words with the mechanism, since most pasted errors are noise."""
    messages = (
        match[0]
        for block in blocks
        if block.kind is Kind.CODE
        for match in MESSAGE.finditer(block.text[:5000])
        if len(match[0].split()) >= 5 and "  " not in match[0]
    )
    errors = [message for message in messages if words.SYMPTOM.search(message) or words.FAULT.search(message)]
    specific = about - set(terms("error fail not no"))
    best = max(errors, key=lambda message: len(set(terms(message)) & specific), default="")
    return best if len(set(terms(best)) & specific) >= 2 else ""
