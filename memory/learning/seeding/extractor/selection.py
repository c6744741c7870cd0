"""A first wording for the passage that a reviewer has picked."""

# ruff: noqa: E501
from collections.abc import Collection
from textwrap import shorten

from memory.incidents.rendering import Block, Kind, Rendered

from ..candidates import Candidate
from . import scope
from .outline import Role, Sentence, sentences_of
from .rewording import as_an_opening
from .statements import Statement
from .titles import MAX_LENGTH, best_title
from .topics import Topic

MAX_PASSAGE = 1900


def from_passage(passage: str, document: Rendered, known_services: Collection[str] = ()) -> Candidate:
    """Always gives a draft, in any language, since a person has judged the passage and will edit the result."""
    passage = passage[:MAX_PASSAGE]
    block = Block(Kind.PARAGRAPH, passage)
    texts = [text for line in passage.splitlines() for text in sentences_of(line)]
    statements = [Statement(Sentence(text, Role.CAUSE, 0, block)) for text in texts]
    knowledge = as_an_opening(" ".join(filter(None, (statement.text for statement in statements)))) or passage
    topic = Topic.of(document.title)
    title = best_title([statement for statement in statements if statement.is_complete], topic, main=False)
    opening = next(iter(sentences_of(knowledge)), knowledge).rstrip(".")
    return Candidate(
        title=title.text
        if title
        else shorten(opening, MAX_LENGTH, placeholder="…").lstrip("…") or opening[:MAX_LENGTH],
        knowledge=knowledge,
        category=None,
        quotes=[passage],
        services=scope.services(f"{knowledge} {topic.text}", known_services),
    )
