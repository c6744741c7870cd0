"""The small differences that make two texts of nearly the same words say different things.

They are found by where a word stands, so a verb need not be known to be told from the one that it replaced.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from memory.screening.readings import Reading, Word
from memory.screening.words import meaning

# Words that a rewording adds or drops freely: "the export job", "checkout requests time out".
_LIGHT = frozenset(map(meaning, ["request", "service", "job", "system", "process", "cause"]))
# Joining words that are no rewording of each other.
_CONTRASTS = [
    group.split()
    for group in (
        "in out",
        "on off",
        "to from",
        "into from",
        "over under",
        "and or",
        "must may",
        "all some few any",
        "every some any",
        "because so",
        "always sometimes",
        "if unless",
        "when unless",
        "until after",
    )
]
# What follows one of these has a role of its own, wherever in the sentence it stands.
_MARKERS = frozenset(["when", "if", "because", "before", "after", "until", "from", "to", "than"])
_BE = ("is", "are", "was", "were")
# Swapping what stands on either side of one of these changes nothing.
_SYMMETRIC = frozenset([*_BE, "or", "a", "an", "the", "with", "by", "of"])
# A noun gives no roles: "the pool's connections are held" is "it holds the connections of the pool".
_AFTER_A_NOUN = (*_BE, "of")
REACH = 4
"""How many terms on each side of a word count as its subject and its object."""

Phrase = tuple[Word, ...]


@dataclass(frozen=True)
class _Frame:
    before: tuple[str, ...]
    after: tuple[str, ...]
    """Both begin with the nearest term."""


def substitutions(one: Reading, other: Reading) -> Iterator[tuple[Phrase, Phrase]]:
    """Words that only one text has, and what the other has in their place."""
    theirs = dict(_own_phrases(other, one))
    for neighbour, phrase in _own_phrases(one, other):
        if neighbour in theirs:
            yield phrase, theirs[neighbour]
    our_places, their_places = _contrast_places(one), _contrast_places(other)
    for place, ours in our_places.items():
        others = their_places.get(place, {})
        for word in ours.keys() - others.keys():
            for rival in others.keys() - ours.keys():
                if any(word in group and rival in group for group in _CONTRASTS):
                    yield (ours[word],), (others[rival],)


def turned_round(one: Reading, other: Reading) -> bool:
    """Whether two things have changed places, as in "cart calls search" and "search calls cart"."""
    ours, theirs = _frames(one), _frames(other)
    for pivot in ours.keys() & theirs.keys():
        only_ours = [a for a in ours[pivot] if not any(_agree(a, b) for b in theirs[pivot])]
        only_theirs = [b for b in theirs[pivot] if not any(_agree(b, a) for a in ours[pivot])]
        if pivot in _MARKERS:
            if any(a.after[0] in other.terms for a in only_ours) and any(
                b.after[0] in one.terms for b in only_theirs
            ):
                return True
        elif any(_crossed(a, b) or _crossed(b, a) for a in only_ours for b in only_theirs):
            return True
    return False


def figures_differ(one: Reading, other: Reading) -> bool:
    """Each has a number that the other lacks, or they give the same numbers in another order."""
    ours, theirs = set(one.numbers), set(other.numbers)
    in_our_order = [number for number in one.numbers if number in theirs]
    in_their_order = [number for number in other.numbers if number in ours]
    return bool(ours - theirs and theirs - ours) or in_our_order != in_their_order


def _parts(reading: Reading) -> Iterator[Phrase]:
    """Its clauses, cut at each "and", across which words are not each other's neighbours."""
    for clause in reading.clauses:
        yield from (tuple(part) for _, part in groupby(clause, lambda word: word.text == "and"))


def _own_phrases(reading: Reading, other: Reading) -> Iterator[tuple[str, Phrase]]:
    """Each run of terms that the other text lacks, under the shared terms on either side of it."""
    for part in _parts(reading):
        # In scripts written without spaces a token is one character, which is seldom a word.
        words = [w for w in part if w.term and w.term not in _LIGHT and (w.text.isascii() or w.text[1:])]
        runs = [(shared, tuple(run)) for shared, run in groupby(words, lambda w: w.term in other.terms)]
        for (first_is_shared, first), (_, second) in pairwise(runs):
            yield (first[-1].term, second) if first_is_shared else (second[0].term, first)


def _contrast_places(reading: Reading) -> dict[tuple[str, str], dict[str, Word]]:
    places: dict[tuple[str, str], dict[str, Word]] = defaultdict(dict)
    contrasting = {word for group in _CONTRASTS for word in group}
    for clause in reading.clauses:
        for at, word in enumerate(clause):
            if word.text in contrasting:
                for side, near in (("after", _before(clause, at)), ("before", _after(clause, at))):
                    if near:
                        places[side, near[0]][word.text] = word
    return places


def _frames(reading: Reading) -> dict[str, set[_Frame]]:
    frames: dict[str, set[_Frame]] = defaultdict(set)
    for clause in _parts(reading):
        for at, word in enumerate(clause):
            # Word order gives the roles in English, but not in every language.
            if word.text in _SYMMETRIC or not word.text.isascii():
                continue
            before, after = _before(clause, at), _after(clause, at)
            if word.text in _MARKERS and after:
                frames[word.text].add(_Frame((), after))
            elif before and after and clause[at + 1].text not in _AFTER_A_NOUN:
                is_passive = clause[at + 1].text == "by" or (
                    clause[at - 1].text in _BE and not word.text.endswith("ing")
                )
                frames[word.term or word.text].add(
                    _Frame(after, before) if is_passive else _Frame(before, after)
                )
    return frames


def _crossed(one: _Frame, other: _Frame) -> bool:
    return one.before[0] in other.after and one.after[0] in other.before


def _agree(one: _Frame, other: _Frame) -> bool:
    return one.after[0] in other.after and (not one.before or one.before[0] in other.before)


def _before(clause: Phrase, at: int) -> tuple[str, ...]:
    return _nearest(clause[max(0, at - 2 * REACH) : at][::-1])


def _after(clause: Phrase, at: int) -> tuple[str, ...]:
    return _nearest(clause[at + 1 : at + 1 + 2 * REACH])


def _nearest(words: Phrase) -> tuple[str, ...]:
    return tuple(word.term for word in words if word.term and word.term not in _LIGHT)[:REACH]
