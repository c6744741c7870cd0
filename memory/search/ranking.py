"""Ranking a handful of texts by meaning and wording together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory.search.embedding import Vectors
from memory.search.terms import terms


@dataclass(frozen=True)
class Match:
    position: int
    score: float
    closeness: float
    wording: float


def rank(
    query: str,
    texts: Sequence[str],
    query_vector: Vectors | None = None,
    vectors: Sequence[Vectors | None] | None = None,
) -> list[Match]:
    """Every text, best first. Without a vector for the query or for a text, wording alone counts for it.

    `score` and `wording` are relative to the other texts, from 0 to 1; `closeness` is the plain cosine.
    """
    counts = [Counter(terms(text)) for text in texts]
    lengths = np.array([count.total() for count in counts])
    wording = np.zeros(len(texts))
    for term in set(terms(query)):
        frequency = np.array([count[term] for count in counts])
        if holders := np.count_nonzero(frequency):
            rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
            wording += rarity * frequency / (frequency + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    wording /= wording.max(initial=0) or 1
    closeness = np.zeros(len(texts))
    if query_vector is not None and vectors is not None:
        closeness = np.array([0 if vector is None else query_vector @ vector for vector in vectors])
    scores = (wording + closeness.clip(0) / (closeness.max(initial=0) or 1)) / 2
    return [
        Match(int(at), float(scores[at]), float(closeness[at]), float(wording[at]))
        for at in np.argsort(-scores, kind="stable")
    ]
