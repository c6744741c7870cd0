"""A short text taken apart into what claims are compared by: terms, names, numbers and denials."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from memory.screening.words import is_commonplace, is_filler, meaning, tokens

_NEGATORS = frozenset(
    ["not", "no", "never", "without", "neither", "nor", "unable", "rarely", "seldom", "hardly",
     "не", "нет", "nicht", "kein", "不", "没"]
)  # fmt: skip
_AS_GOOD_AS_NOT = re.compile(
    r"(?i)\b(?:fail|refuse|cease)s? to\b|\bno longer\b|\b(?:stop(?:s|ped)?|avoids?)(?= \w+ing\b)"
)
_SPELLED = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
            "ten": 10, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}  # fmt: skip
_UNITS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
          "h": 3600, "hour": 3600, "day": 86400, "k": 1e3, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
          "mi": 1e6, "gi": 1e9, "mib": 1e6, "gib": 1e9}  # fmt: skip
NUMBER = re.compile(
    rf"(?<![\w.-])(-?\d+(?:,\d{{3}})*(?:\.\d+)?|{'|'.join(_SPELLED)})"
    rf"(?:[ -]?({'|'.join(_UNITS)})s?)?(?!\w|\.\d)",
    re.IGNORECASE | re.ASCII,
)
# Signs and lone letters that change a claim, and that splitting it into words would drop.
_SPELLED_OUT = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"!=|≠|<>", " not "),
        (r"(?<![-=<])(?:<=?|≤)(?= ?-?\d| )", " below "),
        (r"(?:(?<= )|(?<=\w)(?=>=? ?\d))(?:>=?|≥)(?= ?-?\d| )", " above "),
        (r"(?<=[A-Za-z])\+\+", "-plus-plus"),
        (r"(?<=\b[A-Z])#", "-sharp"),
        (
            r"(?<=[a-z]{2}) ([A-HJ-Zb-hj-z]|a(?= (?:is|was|has|and|or|to|in)\b|[.,;]|$))(?![\w'’/-]|\.\w)",
            r"-\1",
        ),
    )
]
_BITS = ("Kb", "Mb", "Gb", "Tb")
_CLAUSE_END = re.compile(r"[.!?;:,](?:\s|$)|[\n。，]| but ")
_NAME = re.compile(
    r"`([^`\s]+)`|(?<=[a-z,] )([A-Z][A-Za-z]+)|\b([A-Za-z]+(?:[_.]\w+|-?\d\w*)[\w.-]*\w|[A-Za-z]+-?\d)"
    r"|([\w-]+)(?:['’]s\b| service\b)"
)


@dataclass(frozen=True)
class Word:
    text: str
    term: str
    """Its one spelling, or nothing for a word that only joins others."""


@dataclass(frozen=True)
class Reading:
    clauses: tuple[tuple[Word, ...], ...]
    terms: frozenset[str]
    particular: frozenset[str]
    names: frozenset[str]
    numbers: tuple[float, ...]
    affirmed: frozenset[tuple[str, str]]
    denied: frozenset[tuple[str, str]]


@lru_cache(maxsize=512)
def read(text: str) -> Reading:
    clauses: list[tuple[Word, ...]] = []
    particular: set[str] = set()
    affirmed: set[tuple[str, str]] = set()
    denied: set[tuple[str, str]] = set()
    plain = text
    for sign, spelled in _SPELLED_OUT:
        plain = sign.sub(spelled, plain)
    plain = _AS_GOOD_AS_NOT.sub("not", NUMBER.sub(" ", plain))
    plain = re.sub(r"(?i)\btim(?:es?|ed|ing)[ -]outs?\b", "timeout", plain)
    for clause in _CLAUSE_END.split(plain):
        words = [
            Word(word, "" if word in _NEGATORS or is_filler(word) else meaning(word))
            for word in tokens(clause)
        ]
        clauses.append(tuple(words))
        last, previous, negated = ("", ""), "", 0
        for word in words:
            if word.text in _NEGATORS:
                negated = 2
            elif word.term:
                if not is_commonplace(word.text) and not word.text.endswith(("ly", "ed")):
                    particular.add(word.term)
                (denied if negated else affirmed).add((previous, word.term))
                last, previous, negated = (previous, word.term), word.term, max(0, negated - 1)
        # Only a number followed it, as in "when acks is not 1", so it denies what came before.
        if negated == 2 and last in affirmed:
            affirmed.remove(last)
            denied.add(last)
    names = {meaning(word) for match in _NAME.finditer(text) for word in tokens(match[match.lastindex or 0])}
    numbers = (
        (_SPELLED.get(amount.lower()) or float(amount.replace(",", "")))
        * _UNITS.get(unit.lower(), 1)
        / (8 if unit in _BITS else 1)
        for amount, unit in NUMBER.findall(text)
    )
    return Reading(
        tuple(clauses),
        frozenset(term for _, term in affirmed | denied),
        frozenset(particular),
        frozenset(names & particular),
        tuple(dict.fromkeys(numbers)),
        frozenset(affirmed),
        frozenset(denied),
    )


def in_common(one: Collection[str], other: Collection[str]) -> float:
    """The share of their terms, from 0 to 1, that both have."""
    return 2 * len(set(one) & set(other)) / (len(one) + len(other)) if one and other else 0.0
