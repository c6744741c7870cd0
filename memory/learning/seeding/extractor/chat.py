"""Notes from an incident's channel, and the retrospective's veto over them.

People think aloud in a channel, so only a firm and complete explanation is taken from it.
"""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from memory.incidents.rendering import Block, Kind, Rendered
from memory.screening.claims import Relation, compare
from memory.search.terms import terms

from ..candidates import MAX_PER_INCIDENT, Candidate
from . import vocabulary as words
from .outline import Role, Sentence, outline, sentences_of
from .passages import Passage, passages
from .postmortem import note
from .statements import Statement
from .titles import best_title
from .topics import Topic

WORTH_A_NOTE = 4.0
MAX_COMPARED = 200
GUESSING = re.compile(
    r"(?i)\b(?:probably|possibly|i (?:bet|suspect)|my (?:guess|money)|theory|hunch|could it|idk)\b"
)
DENIAL = re.compile(
    r"(?i)\b(?:(?:was|were|is|are|remained|stayed|looked) (?:\w+ly )?(?:healthy|fine|normal|unaffected|idle)"
    r"|(?:was|were|did|had|is|are)(?: not|n['’]t)|never)\b"
)
# Where a sentence turns from what was wrong to what was right.
TURN = re.compile(r"(?i)[;:]|\b(?:but|however|instead|whereas|rather|the (?:real|actual))\b")
EMPTY_TERMS = frozenset(
    terms("problem issue cause incident outage fail error service not no all out up time request")
)


def from_chat(messages: Sequence[tuple[str, str]], known_services: Collection[str] = ()) -> list[Candidate]:
    """`messages` are pairs of who spoke and what they said. Several in a row from one person read as one."""
    statements = []
    for turn, (_, spoken) in enumerate(groupby(messages, key=lambda message: message[0])):
        lines = [line for _, text in spoken for line in text.splitlines()]
        block = Block(Kind.PARAGRAPH, " ".join(lines), start=turn)
        statements += [
            Statement(Sentence(text, Role.STORY, turn, block))
            for line in lines
            for text in sentences_of(line)
            if not GUESSING.search(text) and not words.DOUBT.search(text)
        ]
    notes, taken = [], list[Passage]()
    for passage in passages(statements):
        is_new = not any(passage.overlaps(other) or passage.start == other.start for other in taken)
        if (
            passage.value >= WORTH_A_NOTE
            and is_new
            and (title := best_title(passage.statements, Topic(), main=False))
        ):
            notes.append(note(title, [passage], None, "", Topic(), known_services))
            taken.append(passage)
    return notes[: 2 * MAX_PER_INCIDENT]


def is_contradicted(claim: Candidate, retrospective: Rendered) -> bool:
    """Whether the retrospective says the opposite, or clears what the claim blames."""
    said = [claim.title, *claim.quotes]
    about = set(terms(" ".join(said))) - EMPTY_TERMS
    related = [each for each in outline(retrospective.blocks, "") if about.intersection(terms(each.text))]
    blamed = set().union(*(_blamed(text) for text in said))
    for sentence in related[:MAX_COMPARED]:
        if any(compare(text, sentence.text) == Relation.CONTRADICTION for text in said):
            return True
        dismisses = words.DISMISSAL.search(f"{sentence.heading}. {sentence.text}")
        parts = [part for part in TURN.split(sentence.text) if part.strip()]
        for index, part in enumerate(parts):
            shared = set(terms(part)) & about
            # "We suspected the cache, but that was a red herring" names the suspect in its first part.
            if (words.DISMISSAL.search(part) or (dismisses and index == 0)) and shared & blamed:
                return True
            if (denial := DENIAL.search(part)) and not any(words.ABSENCE.search(text) for text in said):
                subject, rest = set(terms(part[: denial.start()])), set(terms(part[denial.end() :]))
                is_cleared = not re.search(r"(?i)not|n['’]t|never", denial[0])
                if subject & blamed and (is_cleared or rest & about):
                    return True
    return False


def _blamed(text: str) -> set[str]:
    """The words of the cause, without those of its effect, which a retrospective is bound to share."""
    link = words.CAUSE.search(text)
    if link:
        looks_back = re.match(r"(?i)because|due|owing|result\w* from|stem|attributed|traced", link[0])
        cause_follows = looks_back or text[link.end() :].startswith(" by")
        text = text[link.end() :] if cause_follows else text[: link.start()]
    named = Statement(Sentence(text, Role.STORY, 0, Block(Kind.PARAGRAPH, text))).nouns
    return set(terms(" ".join(named))) - EMPTY_TERMS
