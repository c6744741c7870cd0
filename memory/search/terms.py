"""Splitting text into the terms that wording is matched on. No character is an operator."""

import threading
import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

# Scripts that put no spaces between words, and Korean, which attaches its particles to them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
_TOKEN = regex.compile(rf"([{_UNSPACED}]+)|({_LETTERS}(?:[-_.:/]{_LETTERS})*)", regex.V1)
_SEPARATOR = regex.compile(r"[-_.:/]")
_CASE_CHANGE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})", regex.V1)
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
MAX_TERM = 80

STOP_WORDS = frozenset(
    "a an and are as at be been being but by can could did do does for from had has have if in into is it "  # noqa: SIM905
    "its may might of on or s should so such t than that the their then there these they this those to was "
    "we were what when where which while who will with would you your".split()
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def terms(text: str) -> list[str]:
    """Stemmed, case-folded terms in reading order. An identifier gives its parts and then itself whole."""
    found: list[str] = []
    for unspaced, token in _TOKEN.findall(unicodedata.normalize("NFKC", text)):
        if unspaced:
            found.extend(unspaced)
            found.extend(first + second for first, second in pairwise(unspaced))
        else:
            found.extend(_split(token[:MAX_TERM]))
    return found


@lru_cache(maxsize=20_000)
def _split(token: str) -> tuple[str, ...]:
    words = []
    pieces = _SEPARATOR.split(token)
    for piece in pieces:
        parts = _CASE_CHANGE.split(piece)
        words += parts if len(parts) == 1 else [*parts, piece]
    if len(pieces) > 1:
        words.append("".join(pieces))
    folded = (_ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())) for word in words)
    with _stemming:
        return tuple(_stemmer.stemWord(word) for word in folded if word and word not in STOP_WORDS)
