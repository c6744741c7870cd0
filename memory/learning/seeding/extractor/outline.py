"""A document as sentences, each with the role of its section and what it says of itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from memory.incidents.rendering import Block, Kind, Rendered
from memory.incidents.rendering.markdown import CELL_SEPARATOR
from memory.screening import REDACTED
from memory.screening.particulars import mark
from memory.screening.sentences import sentence_spans, sentences
from memory.screening.wording import gives_an_order
from memory.search.terms import terms

from . import cues, meaning

# Each costs an embedding, so these bound the time that one document takes.
MAX_SENTENCES = 1500
MAX_LABELS = 300
MIN_WORDS, MAX_WORDS = 4, 75
MAX_LENGTH, SHORT_CODE = 700, 200
# Whatever stands under these is no finding, whatever its own heading says.
CLOSED = {"plan", "review", "dismissed"}
LABEL = re.compile(r"([^\W\d][\w ';/-]{1,40}?) ?[:?]+ +")
STAMP = re.compile(
    r"(?:\[[ xX]\] |[^\w\s\"'“‘`(\[<{/.~$-]+ ?"
    r"|(?:[-–—~\d/T ]{0,30}\d:\d\d[\d:]*(?: ?[AaPp][Mm])?(?: [A-Z]{1,4}\b| [A-Z][a-z]+(?= [-–—]))?[ :–—-]+))*"
)


@dataclass(eq=False)
class Sentence:
    text: str
    start: int
    """Where it stands in the document's text."""
    block: Block
    role: str = ""
    section: int = 0
    """Sentences with the same number are under one heading or label."""
    headings: tuple[tuple[str, Block], ...] = ()
    """The role and the block of each heading above it but the title, outermost first."""
    paragraph: int = 0
    """Sentences with the same number are one thought: a paragraph, a list, or one entry of a timeline."""
    column: str = ""
    """The role of its table column."""
    withdrawn: bool = False

    @property
    def matter(self) -> str:
        """The nearest heading above it that names a subject and not a role."""
        return next((block.text for role, block in reversed(self.headings) if not role), "")

    @cached_property
    def marked(self) -> str:
        return mark(self.text)

    @cached_property
    def kinds(self) -> Mapping[str, float]:
        return meaning.kinds(self.text)

    @property
    def kind(self) -> str:
        return max(self.kinds, key=self.kinds.__getitem__)

    @property
    def is_telling(self) -> bool:
        """It is about the system, and not about the people, the cure or the document."""
        return self.is_statement and self.kind in ("mechanism", "symptom", "background")

    @property
    def leans_back(self) -> bool:
        return bool(cues.LEANS_BACK.match(self.text) or cues.POINTS_BACK.match(self.text))

    @cached_property
    def blamed(self) -> set[str]:
        """The words of the cause that it gives, without those of the effect."""
        link = cues.LINK.search(self.text)
        if not link:
            return set()
        follows = re.match(
            r"(?i)because|due|owing|traced|turn|\w+ (?:by|from|of|is|was)\b", self.text[link.start() :]
        )
        return set(terms(self.text[link.end() :] if follows else self.text[: link.start()]))

    @property
    def is_disowned(self) -> bool:
        """A template's prompt, or a theory that was struck out or taken back."""
        is_prompt = self.block.aside or cues.PROMPT.search(self.text)
        return bool(is_prompt or "~~" in self.block.text or self.withdrawn or self.role == "dismissed")

    @cached_property
    def is_sound(self) -> bool:
        """It may stand in a note: the author meant it, and it gives nothing away."""
        is_too_long = len(self.text.split()) > MAX_WORDS or len(self.text) > MAX_LENGTH
        return not (self.is_disowned or is_too_long or REDACTED in self.text)

    @cached_property
    def is_statement(self) -> bool:
        words = re.findall(r"[^\W\d]{2,}", re.sub(r"\S+://\S+", "", self.text))
        is_prose = self.block.kind is not Kind.CODE and len(words) >= MIN_WORDS and self.text[-1] != "?"
        is_a_link = re.search(r"://\S+[^.\s]$", self.text)
        is_apart = is_a_link or cues.POINTS_AWAY.search(self.text) or gives_an_order(self.text)
        return is_prose and self.is_sound and not is_apart


def outline(document: Rendered) -> list[Sentence]:
    found = list(islice(_Reader(document.title).read(document.blocks), MAX_SENTENCES))
    _withdraw(found)
    return found


class _Reader:
    def __init__(self, title: str) -> None:
        self.title = title
        self.headings: list[tuple[int, str, Block]] = []
        self.columns: list[str] = []
        self.section = self.paragraph = 0
        self.lead_in = 0, ""
        self.roles: dict[str, str] = {}

    def read(self, blocks: Sequence[Block]) -> Iterator[Sentence]:
        for before, block in pairwise([Block(Kind.HEADING, ""), *blocks]):
            self.paragraph += not _carries_on(before, block)
            is_bold = block.kind is Kind.PARAGRAPH and block.label == block.text and len(block.text) < 60
            if block.kind is Kind.HEADING or (is_bold and not block.level and block.text[-1] not in ".!"):
                self._open(block.level if block.kind is Kind.HEADING else 7, block)
            elif block.kind is Kind.ROW:
                yield from self._row(block)
            elif block.kind is Kind.CODE:
                if len(block.text) <= SHORT_CODE and block.text.count("\n") < 2:
                    yield self._sentence(block, block.text, block.start, "")
            else:
                label = LABEL.match(block.text)
                role = self._role(label[1]) if label and len(label[1].split()) <= 4 else ""
                skip = label.end() if label and (role or label[1] == "Why") else 0
                yield from self._split(block, block.text[skip:], block.start + skip, role)
                self._note_lead_in(block)

    def _role(self, heading: str) -> str:
        if heading not in self.roles and len(self.roles) < MAX_LABELS:
            self.roles[heading] = "dismissed" if cues.DISOWNS.search(heading) else meaning.role(heading)
        return self.roles.get(heading, "")

    def _open(self, level: int, block: Block) -> None:
        self.headings = [heading for heading in self.headings if heading[0] < level]
        self.headings.append((level, "" if block.text == self.title else self._role(block.text), block))
        self.lead_in = 0, ""
        self.section += 1

    def _row(self, block: Block) -> Iterator[Sentence]:
        """A table has its labels along the top, or down the first column."""
        is_a_pair = len(block.cells) == 2 and len(block.cells[0].split()) <= 4
        label = self._role(block.cells[0]) if is_a_pair else ""
        if block.header and not (label and len(block.cells[1].split()) > MIN_WORDS):
            self.columns = [self._role(cell) for cell in block.cells]
            return
        position = block.start
        for index, cell in enumerate(block.cells):
            column = self.columns[index] if len(self.columns) == len(block.cells) else ""
            for sentence in self._split(block, cell, position, label) if index or not label else ():
                sentence.column = column
                yield sentence
            position += len(cell) + len(CELL_SEPARATOR)

    def _split(self, block: Block, text: str, start: int, label: str) -> Iterator[Sentence]:
        stamp = STAMP.match(text)
        skip = stamp.end() if stamp else 0
        self.section += bool(label)
        for first, last in sentence_spans(text[skip:]):
            yield self._sentence(block, text[skip + first : skip + last], start + skip + first, label)

    def _sentence(self, block: Block, text: str, start: int, label: str) -> Sentence:
        headings = tuple((role, each) for _, role, each in self.headings if each.text != self.title)
        listed = self.lead_in[1] if block.level > self.lead_in[0] else ""
        roles = [role for role in (*(role for role, _ in headings), label, listed) if role]
        closed = [role for role in roles if role in CLOSED]
        role = "dismissed" if "dismissed" in roles else (closed or roles[::-1] or [""])[0]
        return Sentence(text, start, block, role, self.section, headings, self.paragraph)

    def _note_lead_in(self, block: Block) -> None:
        """ "We ruled out:" and "It was fixed by:" do for a list what a heading does."""
        if block.level <= self.lead_in[0] or not self.lead_in[1]:
            last = sentences(block.text[-200:])[-1] if block.text.endswith(":") else ""
            is_dismissed = cues.DISMISSAL.search(last) or cues.THEORY.search(last)
            self.lead_in = (
                block.level,
                "dismissed" if is_dismissed else "fix" * bool(cues.REMEDY.search(last)),
            )


def _carries_on(before: Block, block: Block) -> bool:
    if block.kind is not Kind.ITEM:
        return block.text.startswith("Why") and before.kind is Kind.PARAGRAPH
    is_an_entry = block.level == 1 and re.search(r"\d:\d\d", block.text[:40])
    return (
        not is_an_entry
        and (before.level > 0 or before.text.endswith(":"))
        and before.kind is not Kind.HEADING
    )


def _withdraw(sentences: Sequence[Sentence]) -> None:
    """Mark each theory, each dismissal, and what a dismissal refers to."""
    for index, sentence in enumerate(sentences):
        earlier = sentences[max(0, index - 3) : index]
        dismissal = cues.DISMISSAL.search(sentence.text)
        carries_on = earlier and earlier[-1].block is sentence.block and sentence.leans_back
        if cues.THEORY.search(sentence.text) or (carries_on and cues.THEORY.search(earlier[-1].text)):
            sentence.withdrawn = not re.match(r"(?i)however|but|instead", sentence.text) or not carries_on
        if not dismissal:
            continue
        sentence.withdrawn = True
        names = cleared(sentence.text)
        is_its_own = cues.THEORY.search(sentence.text[: dismissal.start()])
        points = re.search(r"(?i)\b(?:this|that|it|we were)\b", sentence.text)
        refers = sentence.leans_back or points or cues.VERDICT.match(sentence.text)
        for before in sentences[:index] if cues.RETRACTION.search(sentence.text) else ():
            before.withdrawn = before.withdrawn or before.role != "symptom"
        if re.search(r"(?i)\b(?:theory|hypothesis|explanation)\b", sentence.text) or (refers and not names):
            for before in reversed(earlier):
                before.withdrawn = before.withdrawn or (before.section == sentence.section and not is_its_own)
                if not before.leans_back:
                    break
        for before in sentences[:index] if names else ():
            # A section on the cause is the author's last word, unless it takes that back itself.
            if before.role != "cause" or before.section == sentence.section:
                before.withdrawn = before.withdrawn or names <= before.blamed


def cleared(text: str) -> set[str]:
    """What a sentence clears of blame, as "Redis cache" in "The Redis cache was not the cause"."""
    found = cues.CLEARS.search(text)
    return set(terms(next(filter(None, found.groups()), ""))) if found else set()
