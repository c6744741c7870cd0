"""What each sentence of a document is there for, going by the headings and labels above it."""

# ruff: noqa: E501
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from memory.incidents.rendering import Block, Kind

from .vocabulary import DISMISSAL


class Role(Enum):
    CAUSE = auto()
    SUMMARY = auto()
    SYMPTOMS = auto()
    STORY = auto()
    TIMELINE = auto()
    LESSONS = auto()
    DESIGN = auto()
    REMEDY = auto()
    OTHER = auto()
    """About the response or the document, and never about the system."""


# The first that matches wins.
HEADINGS = [
    (role, re.compile(rf"\b(?:{pattern})", re.IGNORECASE))
    for role, pattern in (
        (
            Role.OTHER,
            r"went (?:well|right)|worked well|luck|action|follow.?ups?|next steps|to.?do|prevent|improvement"
            r"|countermeasure|recommendation|going forward|(?:we are|we.re|we will|we.ll) (?:do|chang)"
            r"|what.s next|(?:\w+n['’]t|not) (?:\w+ )?(?:caught|catch|detect|notic)|so long|appendix|references?$"
            r"|links$|glossary|authors?|owners?|attendees|participants|responders|communicat|acknowledg"
            r"|red herring|ruled out|escalat|contacts?$|status$|severity$|see also|prerequisite|future",
        ),
        (
            Role.CAUSE,
            r"causes?\b|\bwhys?\b|contributing|factors|trigger|fault$|rca$|analysis|technical|explanation"
            r"|^(?:the )?(?:problem|bug|issue)$|mechanism|deep dive|findings|diagnosis|what broke",
        ),
        (Role.REMEDY, r"resol|remedia|mitigat|recovery|response$|fix|solution|what we did|workaround|how to"),
        (Role.TIMELINE, r"time ?line|chronolog|sequence of events|log of events|updates$"),
        (Role.SYMPTOMS, r"impact|symptom|detect|effects?$|problem statement|affected|signs$"),
        (
            Role.SUMMARY,
            r"summary|overview|tl;? ?dr|abstract|what happened|conclusion|description|meaning|synopsis",
        ),
        (Role.LESSONS, r"lesson|learn|takeaway|went (?:wrong|poorly|badly)|not go well|didn.t go"),
        (Role.DESIGN, r"background|architecture|context|lead.?up|how it works|dependenc"),
    )
]
CLOCK = re.compile(
    r"^\W{0,2}(?:[\w/.,-]+ ){0,3}?~?\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m?\b)?(?: ?(?-i:[A-Z]{1,3}T|UTC|Z)\b)?",
    re.I,
)
LABEL = re.compile(r"([^\s:][^:.?!,]{1,45}):\s+(?=\S)")
SENTENCE = re.compile(
    r"""\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bincl)(?<!\bapprox)(?<!\.\.)[.!?]["”’')]?(?=\s)(?![^(]{0,150}\))|$)"""
)
# With these words a timeline stops wondering and starts explaining.
DIAGNOSIS = re.compile(
    r"(?i)\b(?:root cause|culprit|turn(?:s|ed) out|found (?:it|the (?:cause|problem|issue|bug))|figured? out"
    r"|reali[sz]e[ds]?|(?:problem|cause|issue) (?:is |was |becomes |became )?(?:clear|identified|found)"
    r"|(?:is|was) the (?:problem|cause)|the (?:problem|cause) (?:is|was)|conclusions|this explains|identified that|found that"
    r"|(?:is|was) (?:caused by|because)|determined?|discover(?:s|ed)?|diagnosed)\b"
)
MAX_SENTENCE = 600


@dataclass(frozen=True)
class Sentence:
    text: str
    """Word for word as in the document."""
    role: Role
    section: int
    """Sentences with the same number may be read as one account."""
    block: Block
    heading: str = ""
    matter: str = ""
    """The nearest heading above that names a matter of its own, unlike "Impact" or "Diagnosis"."""
    label: str = ""
    """The name that its author gave to this one factor or point."""


def sentences_of(text: str) -> list[str]:
    return [match[0].strip() for match in SENTENCE.finditer(text) if len(match[0]) <= MAX_SENTENCE]


def role_of(heading: str) -> Role | None:
    if CLOCK.match(heading):
        return Role.TIMELINE
    return next((role for role, pattern in HEADINGS if pattern.search(heading.strip(" :?"))), None)


def outline(blocks: Sequence[Block], title: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    numbers = count(1)
    above: list[tuple[int, Role, str]] = []
    section = 0
    introduced: tuple[int, Role] | None = None
    for block in blocks:
        if level := _heading_level(block):
            above = [entry for entry in above if entry[0] < level]
            if block.text != title:
                above.append((level, _nested_role(block.text, above[-1][1] if above else None), block.text))
            section, introduced = next(numbers), None
        elif block.kind is not Kind.CODE and not (block.header and len(block.cells) > 2):
            role = above[-1][1] if above else Role.STORY
            heading = above[-1][2] if above else ""
            factor = heading if role is Role.CAUSE and re.match(r"\d[.)] ", heading) else ""
            matter = next((name for _, _, name in reversed(above) if not role_of(name)), "")
            if introduced and block.level > introduced[0]:
                role = introduced[1]
            label, text = _split_label(block)
            own = _label_role(label, block, role)
            if not introduced or block.level <= introduced[0]:
                inner = own if label and not text else _introduced_role(block, role)
                introduced = (block.level, inner) if inner else None
            number = next(numbers) if label and not label.endswith("?") else section
            if own and own in (Role.CAUSE, Role.SUMMARY) and block.kind is Kind.PARAGRAPH:
                # "Root cause: ..." heads the paragraphs after it as well.
                above, section = [*(entry for entry in above if entry[0] < 8), (8, own, label)], number
            elif own and above and above[-1][0] == 8:
                above.pop()
            if (
                (own or role) in (Role.TIMELINE, Role.REMEDY)
                and DIAGNOSIS.search(text)
                and not DISMISSAL.search(text)
            ):
                own, label = Role.STORY, ""
            sentences += [
                Sentence(each, own or role, number, block, heading, matter, "" if own else label or factor)
                for each in sentences_of(text)
            ]
    return sentences


def _introduced_role(block: Block, role: Role) -> Role | None:
    """The role of the list that this paragraph leads into, where that differs from the section's."""
    last = block.text.rsplit(". ", 1)[-1]
    if not last.endswith(":") or role is Role.OTHER:
        return None
    if DISMISSAL.search(last) or re.search(r"(?i)\bconfus", last):
        return Role.OTHER
    if re.search(r"(?i)\b(?:resolved|fixed|mitigated) (?:by|with|through)", last):
        return Role.REMEDY
    return (
        Role.CAUSE
        if DIAGNOSIS.search(last) or re.search(r"(?i)\b(?:causes|factors|reasons)\b", last)
        else None
    )


def _heading_level(block: Block) -> int:
    """A line that is all bold, or only a section's usual name, is a heading in all but markup."""
    if block.kind is Kind.HEADING:
        return block.level
    if block.kind is not Kind.PARAGRAPH or block.level or re.search(r"[.!]$|: ", block.text):
        return 0
    words = len(block.text.split())
    is_bold = block.label == block.text and words <= 8
    return 7 if is_bold or (words <= 4 and role_of(block.text)) else 0


def _nested_role(heading: str, parent: Role | None) -> Role:
    own = role_of(heading)
    if parent in (Role.OTHER, Role.REMEDY) and own not in (Role.CAUSE, Role.TIMELINE):
        return parent
    # A long heading under "Root cause" states a factor, whichever words it happens to use.
    if parent is Role.CAUSE and own is not Role.OTHER and len(heading.split()) > 3:
        return parent
    return own or parent or Role.STORY


def _split_label(block: Block) -> tuple[str, str]:
    """The label, time or first cell that opens a block, and the rest."""
    if len(block.cells) > 1:
        return block.cells[0], max(block.cells[1:], key=len)
    rest = block.text[len(block.label) :]
    if block.label and (block.label.endswith((":", "?", ".")) or re.match(r"\s?[:–—-](?:\s|$)", rest)):
        return block.label.rstrip(":."), rest.lstrip(" :–—-")
    clock = CLOCK.match(block.text)
    if clock and not re.match(r"(?i)(?:at|on|from|between|by|around|starting)\b", block.text):
        return clock[0], block.text[clock.end() :].lstrip(" :–—-])")
    named = LABEL.match(block.text)
    if (
        named
        and not any(":" in span for span in block.code)
        and len(named[1].split()) <= 3
        and (role_of(named[1]) or block.kind is Kind.ITEM)
    ):
        return named[1], block.text[named.end() :]
    return "", block.text


def _label_role(label: str, block: Block, role: Role) -> Role | None:
    """A label such as "Impact" overrides the section; one such as "Retry storm" or "Why…?" does not."""
    if label.endswith("?") and role is not Role.STORY:
        return None
    if block.kind is Kind.ITEM and role not in (Role.STORY, Role.SUMMARY) and not CLOCK.match(label):
        return None
    return role_of(label) if len(label.split()) <= 5 else None
