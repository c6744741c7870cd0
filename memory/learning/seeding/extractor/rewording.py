"""Taking out of a sentence what belongs to one day or to its telling, and keeping what it claims."""

import re
from collections.abc import Iterable

from memory.screening import generalise

from . import vocabulary as words
from .clauses import parse
from .phrases import MONTH, OCCASION, SPELLING, TELLING

ASIDE = re.compile(r" ?\(([^()]*)\)")
CHATTY = re.compile(
    rf"(?i)\b(?:we|i|see|which|perhaps|maybe|need|roughly|about|{MONTH}|UTC|PR|https?)\b|^\W*$|#\d|[?!]|^\d{{4}}-"
)
THE_CAUSE_THAT = re.compile(r"The cause is ((?:an?|the) [^,]{3,70}?),? (?:that|which) (?!the |an? |we )(.+)")
AFTERTHOUGHT = re.compile(
    r", (?:and|but|so|which|while|although|though) | (?:so|and|but) (?=(?:we|they|nobody) )"
)


def reword(sentence: str, code: Iterable[str] = (), *, one_off: bool = True) -> str:
    """The sentence in general terms, still in its own tense. `code` is what its author marked as such."""
    text = sentence
    for span in sorted(set(code), key=len, reverse=True):
        text = re.sub(rf"(?<![\w`./-]){re.escape(span)}(?![\w`/-])", lambda match: f"`{match[0]}`", text)
    text = ASIDE.sub(lambda match: "" if _is_chatter(match) else match[0], text)
    for pattern, replacement in (*SPELLING, *TELLING, *(OCCASION if one_off else ()), *TELLING):
        text = " ".join(pattern.sub(replacement, text).split()).lstrip(",;:- ")
    if (named := THE_CAUSE_THAT.fullmatch(text)) and parse(direct := f"{named[1]} {named[2]}").clauses:
        text = direct
    text = re.sub(r"\s+([,.;])(?=\s|$)", r"\1", generalise(_without_the_response(text))).rstrip(" ,;:!.")
    return capitalised(text) + "." if re.search(r"\w", text) else ""


def as_an_opening(sentence: str) -> str:
    """A sentence that gives the cause of the one before, made to stand without it."""
    sentence = re.sub(
        r"^(?:This|That|It) (?:is|was) (?:caused by|due to|because of) ", "The cause is ", sentence
    )
    return capitalised(re.sub(r"^This is because ", "", sentence))


def capitalised(text: str) -> str:
    """An identifier such as label-printer keeps its spelling."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+(?:['’]s?)?(?:[ ,]|$)", text) else text


def _without_the_response(text: str) -> str:
    """Cut "so we restarted it" or "and nobody noticed" from the end of a sentence about the system."""
    for turn in AFTERTHOUGHT.finditer(text):
        before, after = text[: turn.start()], AFTERTHOUGHT.split(text[turn.end() :])[0]
        is_about_people = any(
            pattern.search(after) for pattern in (words.RESPONSE, words.PROCESS, words.PLAN)
        )
        if (
            is_about_people
            and not words.FAULT.search(after)
            and any(each.is_main for each in parse(before).clauses)
        ):
            return before
    return text


def _is_chatter(aside: re.Match[str]) -> bool:
    is_call = not aside[0].startswith(" ") and aside.start() > 0
    return not is_call and bool(CHATTY.search(aside[1]) or len(aside[1].split()) > 6)
