"""BM25 over hashed terms. Neither a stored text's postings nor the index holds any of its words."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from memory.search.terms import terms

# Tuned on runbook retrieval. docs/benchmarks.md shows how that carries over to unseen sources.
SATURATION = 2.0
LENGTH_PENALTY = 0.75
RARITY_POWER = 1.4
OPENING_TERMS = 20
QUERY_SATURATION = 8
NUMBER_WEIGHT = 0.3
# The best match scores 1 only if it earns this share of what the query could give. Otherwise one
# chance word in common with a paraphrase would count as much as a quotation.
CONVINCING_SHARE = 0.13

# Stored in the database: changing this, `terms` or the weights in `pack` needs the texts indexed again.
_POSTING = np.dtype([("key", "<u4"), ("weight", "<f2")])
_RECENT_POSTINGS = 50_000

Mask = NDArray[np.bool_]


def _key(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


def _tag_key(tag: str) -> int:
    return _key(f" {tag.casefold()}")


def pack(text: str, tags: Iterable[str] = ()) -> bytes:
    """A text's weighted terms, for `Postings.add`. Tags are found by `Postings.tagged`, never by wording."""
    weights: defaultdict[int, float] = defaultdict(float, {_tag_key(tag): 0 for tag in tags})
    for position, term in enumerate(terms(text)):
        weights[_key(term)] += 1 + math.exp(-position / OPENING_TERMS)
    return np.array(list(weights.items()), _POSTING).tobytes()


class _Run:
    """Postings in order of key."""

    def __init__(self, keys: NDArray, slots: NDArray, weights: NDArray) -> None:
        order = np.argsort(keys, kind="stable")
        self.keys, self.slots, self.weights = keys[order], slots[order], weights[order]

    @classmethod
    def empty(cls) -> "_Run":
        return cls(np.empty(0, np.uint32), np.empty(0, np.int32), np.empty(0, np.float32))

    def plus(self, keys: NDArray, slots: NDArray, weights: NDArray) -> "_Run":
        return _Run(
            np.append(self.keys, keys), np.append(self.slots, slots), np.append(self.weights, weights)
        )

    def spans(self, keys: NDArray) -> list[slice]:
        return list(map(slice, self.keys.searchsorted(keys), self.keys.searchsorted(keys, side="right")))


class Postings:
    """An inverted index that only grows. Texts are numbered from 0 as they are added."""

    def __init__(self) -> None:
        # New texts join a short run, so that adding one does not sort everything again.
        self._settled = self._recent = _Run.empty()
        self._lengths = np.empty(0, np.float32)

    def add(self, packed: Sequence[bytes]) -> None:
        postings = np.frombuffer(b"".join(packed), _POSTING)
        sizes = [len(one) // _POSTING.itemsize for one in packed]
        offsets = np.repeat(np.arange(len(packed), dtype=np.int32), sizes)
        weights = postings["weight"].astype(np.float32)
        self._recent = recent = self._recent.plus(postings["key"], offsets + len(self._lengths), weights)
        self._lengths = np.append(
            self._lengths, np.bincount(offsets, weights, len(packed)).astype(np.float32)
        )
        if len(recent.keys) > _RECENT_POSTINGS:
            self._settled = self._settled.plus(recent.keys, recent.slots, recent.weights)
            self._recent = _Run.empty()

    def tagged(self, tags: Iterable[str]) -> Mask:
        """The texts that have any of these tags."""
        found = np.zeros(len(self._lengths), bool)
        for slots, _ in self._look_up([_tag_key(tag) for tag in tags]):
            found[slots] = True
        return found

    def match(self, query: str, counted: Mask) -> NDArray[np.float32]:
        """From 0 to 1 for every text. Only the `counted` ones shape rarity, length and scale."""
        asked = Counter(terms(query))
        total = np.count_nonzero(counted)
        usual_length = (self._lengths[counted].mean() if total else 0) or OPENING_TERMS
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * self._lengths / usual_length)
        scores = np.zeros(len(counted), np.float32)
        attainable = 0.0
        found = self._look_up([_key(term) for term in asked])
        for (term, repeats), (slots, weights) in zip(asked.items(), found, strict=True):
            holders = np.count_nonzero(counted[slots])
            worth = math.log(1 + (total - holders + 0.5) / (holders + 0.5)) ** RARITY_POWER
            worth *= repeats * (QUERY_SATURATION + 1) / (repeats + QUERY_SATURATION)
            # A bare number in an alert is usually a reading, which no note would repeat.
            worth *= NUMBER_WEIGHT if term.isdigit() else 1
            scores[slots] += worth * weights / (weights + damping[slots])
            attainable += worth
        scale = max(float(scores[counted].max(initial=0)), CONVINCING_SHARE * attainable)
        return np.minimum(scores / (scale or 1), 1)

    def _look_up(self, keys: list[int]) -> Iterable[tuple[NDArray, NDArray]]:
        wanted = np.array(keys, np.uint32)
        old, new = self._settled, self._recent
        for here, there in zip(old.spans(wanted), new.spans(wanted), strict=True):
            yield (
                np.concatenate([old.slots[here], new.slots[there]], dtype=np.intp),
                np.concatenate([old.weights[here], new.weights[there]]),
            )
