"""Whether two short texts make the same claim, opposite claims, or different ones.

An embedding puts "checkout uses Redis" close to "checkout uses Postgres" and closer still to its own
negation, so closeness only says that two texts share a topic. Names, numbers and negation decide.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from functools import lru_cache

from memory.screening.words import is_commonplace, is_filler, meaning, tokens


class Relation(StrEnum):
    REPEAT = "repeat"
    CONTRADICTION = "contradiction"
    UNRELATED = "unrelated"


_NEGATORS = frozenset(
    ["not", "no", "never", "without", "neither", "nor", "unable", "не", "нет", "nicht", "kein", "不", "没"]
)
_OPPOSITES = [
    (meaning(one), meaning(other))
    for one, other in (
        ("rise", "fall"),
        ("before", "after"),
        ("enabled", "disabled"),
        ("slow", "fast"),
        ("above", "below"),
        ("more", "less"),
        ("safe", "unsafe"),
        ("healthy", "unhealthy"),
        ("synchronous", "asynchronous"),
        ("required", "optional"),
        ("succeeds", "fails"),
    )
]
# Commonplace words that still name a thing: a claim about one is no claim about another.
_THINGS = frozenset(
    map(meaning, ["backup", "log", "metric", "read", "write", "deploy", "config", "database", "dashboard"])
)
_DIRECTED = frozenset(
    map(meaning, ["calls", "uses", "blocks", "causes", "reads", "writes", "feeds", "slows"])
)
_SPELLED = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
            "ten": 10, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}  # fmt: skip
_UNITS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
          "h": 3600, "hour": 3600, "day": 86400, "k": 1e3, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
          "mi": 1e6, "gi": 1e9, "mib": 1e6, "gib": 1e9}  # fmt: skip
_NUMBER = re.compile(
    rf"(?<![\w.-])(\d+(?:,\d{{3}})*(?:\.\d+)?|{'|'.join(_SPELLED)})"
    rf"(?:[ -]?({'|'.join(_UNITS)})s?)?(?!\w|\.\d)",
    re.IGNORECASE | re.ASCII,
)
_CLAUSE_END = re.compile(r"[.!?;:,](?:\s|$)|[\n。，]| but ")
_NAME = re.compile(
    r"`([^`\s]+)`|(?<=[a-z,] )([A-Z][A-Za-z]+)|\b([A-Za-z]+(?:[_.]\w+|-?\d\w*)[\w.-]*\w|[A-Za-z]+\d)"
    r"|([\w-]+)(?:['’]s\b| service\b)"
)


@dataclass(frozen=True)
class _Reading:
    terms: tuple[str, ...]
    particular: frozenset[str]
    names: frozenset[str]
    numbers: frozenset[float]
    affirmed: frozenset[tuple[str, str]]
    denied: frozenset[tuple[str, str]]


def compare(a: str, b: str, *, cosine: float | None = None, services: Collection[str] = ()) -> Relation:
    """How two claims relate.

    `cosine` is the closeness of their embeddings; without it only close rewordings are seen as repeats.
    `services` are names known to be services, which tells "cart" the service from an ordinary word.
    """
    one, other = _read(a), _read(b)
    if not one.terms or not other.terms:
        return Relation.REPEAT if a.casefold().split() == b.casefold().split() else Relation.UNRELATED
    if not _share_a_topic(one, other, cosine) or _differ_in_subject(one, other, services):
        return Relation.UNRELATED
    if _oppose(one, other) or (one.numbers - other.numbers and other.numbers - one.numbers):
        return Relation.CONTRADICTION
    return Relation.REPEAT if _say_as_much(one, other, cosine) else Relation.UNRELATED


def overlap(a: str, b: str) -> float:
    """The share of their words, from 0 to 1, that two texts have in common, synonyms included."""
    return _dice(set(_read(a).terms), set(_read(b).terms))


def covers(whole: str, part: str) -> bool:
    """Whether `part` says nothing that `whole`, which may say more, does not."""
    one, other = _read(whole), _read(part)
    terms = set(other.terms)
    return (
        len(terms) >= 4
        and len(terms.intersection(one.terms)) >= 0.8 * len(terms)
        and other.particular.issubset(one.terms)
        and other.numbers <= one.numbers
        and not (_oppose(one, other) or _turn_round(one, other))
    )


def changes_a_figure(a: str, b: str, *, cosine: float | None = None) -> bool:
    """Whether two claims contradict each other in their numbers and in nothing else."""
    bare = compare(_NUMBER.sub(" ", a), _NUMBER.sub(" ", b), cosine=cosine)
    return bare == Relation.REPEAT and compare(a, b, cosine=cosine) == Relation.CONTRADICTION


def mentions(text: str, name: str) -> bool:
    """Whether a text holds a name whole: "checkout-eu" is no mention of "checkout"."""
    return bool(name) and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I | re.ASCII))


def weighted_terms(text: str) -> dict[str, float]:
    """The text's words, each under one spelling. Those that any system's notes could use weigh less."""
    reading = _read(text)
    return {term: 1.0 if term in reading.particular else 0.4 for term in reading.terms}


@lru_cache(maxsize=512)
def _read(text: str) -> _Reading:
    terms: list[str] = []
    particular: set[str] = set()
    affirmed: set[tuple[str, str]] = set()
    denied: set[tuple[str, str]] = set()
    plain = re.sub(r"(?i)\bfails? to\b|\bno longer\b", "not", _NUMBER.sub(" ", text))
    plain = re.sub(r"(?i)\btim(?:es?|ed|ing)[ -]outs?\b", "timeout", plain)
    for clause in _CLAUSE_END.split(plain):
        previous, negated = "", 0
        for word in tokens(clause):
            if word in _NEGATORS:
                negated = 2
            elif not is_filler(word):
                term = meaning(word)
                terms.append(term)
                if not is_commonplace(word) and not word.endswith(("ly", "ed")):
                    particular.add(term)
                (denied if negated else affirmed).add((previous, term))
                previous, negated = term, max(0, negated - 1)
    names = {meaning(word) for match in _NAME.finditer(text) for word in tokens(match[match.lastindex or 0])}
    numbers = {
        (_SPELLED.get(amount.lower()) or float(amount.replace(",", ""))) * _UNITS.get(unit.lower(), 1)
        for amount, unit in _NUMBER.findall(text)
    }
    return _Reading(
        tuple(terms),
        frozenset(particular),
        frozenset(names & particular),
        frozenset(numbers),
        frozenset(affirmed),
        frozenset(denied),
    )


def _dice(one: Collection[str], other: Collection[str]) -> float:
    return 2 * len(set(one) & set(other)) / (len(one) + len(other)) if one and other else 0.0


def _share_a_topic(one: _Reading, other: _Reading, cosine: float | None) -> bool:
    shared = _dice(set(one.terms), set(other.terms))
    return shared >= 0.65 or (cosine is not None and cosine >= 0.75 and shared >= 0.4)


def _say_as_much(one: _Reading, other: _Reading, cosine: float | None) -> bool:
    shared = _dice(set(one.terms), set(other.terms))
    if cosine is None:
        return shared >= 0.75
    return shared >= 0.8 or (cosine >= 0.8 and shared >= 0.55) or cosine >= 0.88


def _differ_in_subject(one: _Reading, other: _Reading, services: Collection[str]) -> bool:
    only_one, only_other = set(one.terms) - set(other.terms), set(other.terms) - set(one.terms)
    names = one.names | other.names | {meaning(word) for service in services for word in tokens(service)}
    if (only_one & names and only_other & names) or _turn_round(one, other):
        return True
    # One particular word put in the place of another, with the words around it unchanged.
    only_one, only_other = only_one & (one.particular | _THINGS), only_other & (other.particular | _THINGS)
    opposites = {term for pair in _OPPOSITES for term in pair}
    matcher = SequenceMatcher(None, one.terms, other.terms, autojunk=False)
    return matcher.ratio() >= 0.6 and any(
        step == "replace"
        and max(i2 - i1, j2 - j1) <= 2
        and only_one.intersection(one.terms[i1:i2]) - opposites
        and only_other.intersection(other.terms[j1:j2]) - opposites
        for step, i1, i2, j1, j2 in matcher.get_opcodes()
    )


def _turn_round(one: _Reading, other: _Reading) -> bool:
    ours, theirs = _links(one), _links(other)
    return any((end, verb, start) in theirs - ours for start, verb, end in ours - theirs)


def _links(reading: _Reading) -> set[tuple[str, str, str]]:
    """Statements such as "checkout calls payments", which say something else when turned round."""
    triples = zip(reading.terms, reading.terms[1:], reading.terms[2:], strict=False)
    return {
        (start, verb, end)
        for start, verb, end in triples
        if verb in _DIRECTED and {start, end} <= reading.particular
    }


def _oppose(one: _Reading, other: _Reading) -> bool:
    return _denies(one, other) or _denies(other, one) or _say_opposites(one, other)


def _denies(one: _Reading, other: _Reading) -> bool:
    denied_by_other = {term for _, term in other.denied}
    affirmed_by_one = {term for _, term in one.affirmed}
    affirmed_by_other = {term for _, term in other.affirmed}
    return any(
        term not in denied_by_other
        and ((previous, term) in other.affirmed or term in affirmed_by_other - affirmed_by_one)
        for previous, term in one.denied
    )


def _say_opposites(one: _Reading, other: _Reading) -> bool:
    only_one, only_other = one.affirmed - other.affirmed, other.affirmed - one.affirmed
    return any(
        term == this and (previous, that) in only_other
        for previous, term in only_one
        for pair in _OPPOSITES
        for this, that in (pair, pair[::-1])
    )
