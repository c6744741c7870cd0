import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.search import wording
from memory.search.ranking import Index, rank
from memory.search.wording import pack

texts = st.lists(st.sampled_from(["db", "pool", "disk", "lag", "5xx", "连接"]), max_size=6).map(" ".join)


def vector_of(text):
    vector = np.random.default_rng(list(text.encode())).normal(size=8).astype(np.float32)
    return vector / np.linalg.norm(vector)


def scores(index, query):
    parts = index.score(query, vector_of(query))
    return (parts.meaning + parts.wording)[index.counted]


@given(st.lists(st.tuples(texts, st.sampled_from(["counted", "uncounted", "discarded"])), max_size=12), texts)
def test_an_index_grown_by_steps_scores_as_if_it_only_ever_held_what_counts(monkeypatch, steps, query):
    monkeypatch.setattr(wording, "_RECENT_POSTINGS", 5)
    grown, fresh = Index(8), Index(8)
    for slot, (text, fate) in enumerate(steps):
        grown.add([pack(text)], [vector_of(text)], [fate != "uncounted"])
        if fate == "discarded":
            grown.discard(slot)
    kept = [text for text, fate in steps if fate == "counted"]
    fresh.add([pack(text) for text in kept], [vector_of(text) for text in kept], [True] * len(kept))
    assert np.allclose(scores(grown, query), scores(fresh, query), atol=1e-5)


def test_a_rare_term_outweighs_a_common_one():
    matches = rank("slow ledger", ["slow cart", "slow mail", "stuck ledger", "slow auth", "full disk"])
    assert (matches[0].position, matches[0].wording) == (2, pytest.approx(1))
    assert (matches[-1].position, matches[-1].wording) == (4, 0)


def test_a_text_with_no_vector_competes_by_wording():
    matches = rank("ledger", ["disk", "ledger"], vector_of("ledger"), [vector_of("disk"), None])
    assert [(match.position, match.closeness == 0) for match in matches] == [(1, True), (0, False)]


def test_nothing_to_rank():
    assert rank("ledger", []) == []
