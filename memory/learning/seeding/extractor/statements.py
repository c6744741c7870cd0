"""How much a sentence says about how a system fails, and whether a note can use it."""

# ruff: noqa: E501
import re
from dataclasses import dataclass
from functools import cached_property

from memory.screening import REDACTED
from memory.screening.wording import gives_an_order
from memory.search.terms import terms

from . import vocabulary as words
from .clauses import SUBORDINATORS, parse, points_back
from .outline import DIAGNOSIS, Role, Sentence
from .rewording import as_an_opening, reword
from .tense import in_the_present
from .vocabulary import count

LEANS_ON_THE_LAST = re.compile(
    r"(?:Probably )?(?:[Tt]h(?:is|at|ese|ose|ey|eir)|[Ii]ts?|Such|As a result|Therefore|Consequently|Instead|Thus"
    r"|Hence|In turn|Because of th(?:is|at)|Doing so|The (?:latter|former|same|result)|Otherwise|Both of)\b"
)
CARRIES_ON = re.compile(r"\b(?:the same reason|thus|therefore|also|such (?!as)|instead(?! of))\b")
ANNOUNCES = re.compile(
    r"(?i)\b(?:two|three|four|five|several|multiple|a few|following)(?: \w+){0,2} (?:factors|things|causes|reasons"
    r"|issues|problems)\b[^:]{0,40}:?$|\b(?:the following|as follows|see below|(?:shown|described|listed) (?:below|above))\b"
)
OPEN_ENDED = re.compile(
    r"(?i)\b(?:like|where|that|this|is|was|were|are|as|to|by|of|with|include\w*|g[ai]ves?|form)\.$|^.{,50}$"
)
STATUS_UPDATE = re.compile(
    r"(?i)\b(?:again|attempted|(?:is|are) still (?:\w+ing|down|full|broken)|so far|now)\b"
)
UNSPECIFIED = re.compile(
    r"(?i)\b(?:known|small|some|minor|subtle|hidden|latent|an?) (?:issue|bug|problem)s?\b(?! (?:in|where|with))"
)
GIVES_A_STEP = re.compile(
    r"(?i)(?:(?:first|then|next|please|also|now),? )?(?:add|ask|check|compare|confirm|consider|contact|describe"
    r"|determine|ensure|examine|explain|find|follow|go|identify|inspect|investigate|list|log ?in|look|make|note"
    r"|open|refer|review|run|see|set|ssh|summari[sz]e|try|use|verify|visit|wait|write)\b(?! (?:is|are|was|were|of)\b)"
)
COMMON_TERMS = frozenset(
    terms("cause fail failure error issue problem result lead make use get start service")
)


@dataclass(frozen=True)
class Statement:
    sentence: Sentence
    retold: bool = True
    """It tells of one occasion, and so is put into the present."""

    @cached_property
    def plain(self) -> str:
        return reword(self.sentence.text, self.sentence.block.code, one_off=self.retold)

    @cached_property
    def text(self) -> str:
        return in_the_present(self.plain) if self.retold and self.is_complete else self.plain

    @cached_property
    def terms(self) -> frozenset[str]:
        """What it speaks of: its nouns, adjectives and verbs, less those that any failure has."""
        content = (
            word.text for word in parse(self.plain).words if word.is_noun or word.tag[:2] in ("AJ", "VV")
        )
        return frozenset(terms(" ".join(content))) - COMMON_TERMS

    @property
    def nouns(self) -> list[str]:
        return [word.text for word in parse(self.plain).words if word.is_noun]

    @cached_property
    def is_complete(self) -> bool:
        """It has a subject and a verb: it is no fragment, log-book entry or instruction."""
        parsed = parse(self.plain)
        opens_with_a_verb = (
            bool(parsed.words) and parsed.words[0].tag == "VVN" and not parsed.words[:2][-1].is_noun
        )
        has_a_main_clause = any(clause.head and clause.is_main for clause in parsed.clauses) or (
            len(parsed.clauses) > 1 and parsed.words[0].lower in SUBORDINATORS
        )
        opens_with_a_fragment = bool(parsed.clauses) and parsed.clauses[0].opener in ("and", "but")
        return (
            has_a_main_clause
            and not opens_with_a_fragment
            and not opens_with_a_verb
            and not GIVES_A_STEP.match(self.plain)
        )

    @cached_property
    def is_about_the_system(self) -> bool:
        text = self.plain
        return not (
            len(text.split()) < 4
            or self.sentence.role is Role.OTHER
            or self.sentence.text.endswith("?")
            or REDACTED in text
            or re.search(r"https?://|^\W*[{\[]", text)
            or words.DISMISSAL.search(self.sentence.text)
            or words.COUNTERFACTUAL.search(text)
            or ANNOUNCES.search(self.sentence.text)
            or gives_an_order(text)
            or self._distractions > self._substance / 2
        )

    @cached_property
    def is_usable(self) -> bool:
        leads_in = self.sentence.text.endswith(":") and (not self.retold or OPEN_ENDED.search(self.plain))
        return self.is_about_the_system and self.is_complete and not leads_in

    @property
    def leans_back(self) -> bool:
        """It cannot be understood without the sentence before it."""
        return bool(LEANS_ON_THE_LAST.match(self.plain))

    @property
    def can_open(self) -> bool:
        return self.is_usable and not LEANS_ON_THE_LAST.match(as_an_opening(self.plain))

    @property
    def points_back(self) -> bool:
        return bool(CARRIES_ON.search(self.plain)) or points_back(parse(self.plain).words)

    @cached_property
    def weight(self) -> float:
        """About 1 for context, 3 for one link in a chain of causes, 5 or more for a whole mechanism."""
        return self._substance - self._distractions

    @cached_property
    def _substance(self) -> float:
        text = self.plain
        faults, symptoms = count(words.FAULT, text), count(words.SYMPTOM, text)
        parts = count(words.PARTS, text) + count(words.IDENTIFIER, text)
        absent = bool(words.ABSENCE.search(text))
        link = 0.0
        if words.CAUSE.search(text) or words.CAUSE.search(self.sentence.text[:40]):
            link = 2.0 if faults or symptoms or absent else 1.0
        elif DIAGNOSIS.search(self.sentence.text):
            link = 1.5
        elif words.CONDITION.search(text):
            link = 1.0 if faults or symptoms else 0.5
        score = link + min(faults, 3) * 0.9 + min(symptoms, 1) * 0.4 + absent * 0.7 + min(parts, 3) * 0.4
        return (score if parts else score * 0.6) - 2.0 * bool(UNSPECIFIED.search(text))

    @cached_property
    def _distractions(self) -> float:
        text = self.plain
        if not self.retold:
            return 1.0 * count(words.RESPONSE, text)
        return (
            2.0 * count(words.RESPONSE, text)
            + 1.5 * count(words.PROCESS, text)
            + 2.0 * bool(words.TALLY.search(text))
            + 1.5 * bool(words.PLAN.search(text))
            + 1.5 * bool(words.DOUBT.search(text))
            + 1.2 * bool(self.sentence.role is Role.TIMELINE and STATUS_UPDATE.search(text))
            + 0.4 * bool(re.match(r"We\b", text))
        )
