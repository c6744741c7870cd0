"""Ranking texts by meaning and wording together. Every text is scored, so none is lost to approximation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.search.embedding import Vectors
from memory.search.wording import Mask, Postings, pack

MEANING = 0.7
WORDING = 0.3
# For a text with no vector: what a close match with one would score, so that both kinds compete fairly.
WORDING_ALONE = 0.7
# What all of a collection's texts have in common says little about which one is wanted, so part of their
# mean is taken from the query. The mean of a few texts is mostly noise, and is shrunk towards nothing.
CENTRING = 0.5
CENTRING_PRIOR = 50


@dataclass(frozen=True)
class Scores:
    """What meaning and wording each add to the score of every text."""

    meaning: NDArray[np.float32]
    wording: NDArray[np.float32]


class Index:
    """Texts numbered from 0 as they are added. All are scored; only `counted` ones affect another's score."""

    def __init__(self, dimensions: int) -> None:
        self.postings = Postings()
        self.counted = np.empty(0, bool)
        self.embedded = np.empty(0, bool)
        self._vectors = np.empty((0, dimensions), np.float32)
        self._counted_sum = np.zeros(dimensions)

    def __len__(self) -> int:
        return len(self.counted)

    def add(
        self, packed: Sequence[bytes], vectors: Sequence[NDArray | None], counted: Sequence[bool]
    ) -> None:
        start, end = len(self), len(self) + len(packed)
        if end > len(self._vectors):
            grown = np.zeros((end + end // 4, self._vectors.shape[1]), np.float32)
            grown[:start] = self._vectors[:start]
            self._vectors = grown
        for slot, vector in enumerate(vectors, start):
            if vector is not None:
                self._vectors[slot] = vector
        self.postings.add(packed)
        self.embedded = np.append(self.embedded, np.array([vector is not None for vector in vectors], bool))
        self.counted = np.append(self.counted, np.array(counted, bool))
        added = self._vectors[start:end]
        self._counted_sum += added.sum(axis=0, dtype=float, where=self.counted[start:, None])

    def discard(self, slot: int) -> None:
        """Stop counting a text and wipe its vector. Its number is not used again."""
        if self.counted[slot]:
            self._counted_sum -= self._vectors[slot]
        self.counted[slot] = self.embedded[slot] = False
        self._vectors[slot] = 0

    def cosines(self, vector: Vectors) -> NDArray[np.float32]:
        return self._vectors[: len(self)] @ vector

    def closeness(self, slot: int, vector: Vectors | None) -> float | None:
        if vector is None or not self.embedded[slot]:
            return None
        return min(float(self._vectors[slot] @ vector), 1)

    def score(self, query: str, vector: Vectors | None) -> Scores:
        wording = self.postings.match(query, self.counted)
        if vector is None:
            return Scores(np.zeros_like(wording), WORDING_ALONE * wording)
        mean = self._counted_sum / (np.count_nonzero(self.counted & self.embedded) + CENTRING_PRIOR)
        meaning = self.cosines((MEANING * (vector - CENTRING * mean)).astype(np.float32))
        return Scores(meaning, np.where(self.embedded, WORDING * wording, WORDING_ALONE * wording))


def best(scores: NDArray, among: Mask, limit: int) -> list[int]:
    """The numbers of the highest scores, best first. Of equal scores the earliest added wins."""
    slots = np.flatnonzero(among)
    values = scores[slots]
    if len(slots) > limit:
        high = values >= np.partition(values, -limit)[-limit]
        slots, values = slots[high], values[high]
    return slots[np.argsort(-values, kind="stable")[:limit]].tolist()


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

    `closeness` is the plain cosine, or 0 without vectors. `wording` runs from 0, for no term in common, to 1.
    """
    if query_vector is None or vectors is None:
        query_vector, vectors = None, [None] * len(texts)
    index = Index(0 if query_vector is None else len(query_vector))
    index.add([pack(text) for text in texts], vectors, [True] * len(texts))
    parts = index.score(query, query_vector)
    scores = parts.meaning + parts.wording
    wording = parts.wording / np.where(index.embedded, WORDING, WORDING_ALONE)
    return [
        Match(at, float(scores[at]), index.closeness(at, query_vector) or 0, min(float(wording[at]), 1))
        for at in best(scores, index.counted, len(texts))
    ]
