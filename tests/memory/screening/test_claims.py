import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.screening.claims import Relation, changes_a_figure, compare, covers
from memory.search.embedding import get_embedder

POOL = (
    "Nightly export exhausts the checkout connection pool. The nightly export holds every connection of"
    " checkout's pool, so checkout requests time out."
)
REPEATS = [
    ("checkout uses Redis", "Checkout relies on redis."),
    (POOL, POOL.upper()),
    (
        POOL,
        "Checkout connection pool is drained by the nightly export. Checkout requests time out because the"
        " export job takes all connections in the pool overnight.",
    ),
    (
        POOL,
        "Export job starves checkout of database connections. During the nightly export all pool"
        " connections are held and checkout times out.",
    ),
    ("The gateway times out after 60 seconds.", "The gateway times out after 1 minute."),
    ("The cart cannot reach Redis during failover.", "During failover the cart fails to reach Redis."),
    (
        "Kafka lag in billing grows after a rebalance. Billing consumers stall when partitions move.",
        "Billing consumers stall after a Kafka rebalance, and lag climbs while the partitions are moved.",
    ),
    (
        "The search indexer runs out of memory on large merges and is killed by the kernel.",
        "Large segment merges make the search indexer run out of memory, so it gets OOM-killed.",
    ),
    ("结账服务的连接池在夜间导出时耗尽", "夜间导出时结账服务的连接池会耗尽"),
    ("Пул соединений исчерпан ночным экспортом", "Ночным экспортом исчерпан пул соединений."),
]
CONTRADICTIONS = [
    ("checkout uses Redis", "checkout does not use Redis"),
    ("checkout uses Redis for sessions", "Checkout no longer uses Redis for sessions"),
    ("The checkout pool holds 50 connections.", "The checkout pool holds 100 connections."),
    ("The gateway retries three times.", "The gateway retries 5 times."),
    ("The gateway times out after 30 seconds.", "The gateway times out after 30 minutes."),
    ("Cart latency rises during a cache flush.", "Cart latency falls during a cache flush."),
    (POOL, POOL.replace("exhausts", "does not exhaust").replace("holds", "never holds")),
    (POOL, POOL.replace("holds", "does not hold")),
    ("Сервис оплаты использует Redis", "Сервис оплаты не использует Redis"),
]
UNRELATED = [
    ("checkout uses Redis", "checkout uses Postgres"),
    ("checkout uses redis", "payments uses redis"),
    ("checkout calls payments", "payments calls checkout"),
    (POOL, POOL.replace("checkout", "payments")),
    (POOL, POOL.replace("checkout", "billing")),
    (POOL, POOL.replace("checkout", "checkout-eu")),
    (POOL, POOL.replace("export", "backup")),
    ("worker-1 leaks file handles under load", "worker-2 leaks file handles under load"),
    ("checkout returns 5xx when the cache is cold", "checkout returns 4xx when the cache is cold"),
    (POOL, "Checkout's TLS certificate expires every 90 days, and requests then fail."),
    (
        POOL,
        "A connection leak in checkout exhausts its pool. Checkout never returns connections after a"
        " declined card, so requests time out.",
    ),
    ("結帳服務使用快取", "付款閘道逾時"),
]


def relation(a, b):
    one, other = get_embedder().embed([a, b])
    return compare(a, b, cosine=float(one @ other))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(*pair, Relation.REPEAT) for pair in REPEATS]
    + [(*pair, Relation.CONTRADICTION) for pair in CONTRADICTIONS]
    + [(*pair, Relation.UNRELATED) for pair in UNRELATED],
)
def test_how_two_claims_relate(a, b, expected):
    assert relation(a, b) == relation(b, a) == expected


def test_without_an_embedding_wording_alone_decides():
    assert compare(*REPEATS[0]) == Relation.REPEAT
    assert all(compare(*pair) == Relation.CONTRADICTION for pair in CONTRADICTIONS)
    assert all(compare(*pair) == Relation.UNRELATED for pair in UNRELATED)


def test_a_text_covers_its_own_parts_only():
    assert covers(POOL, "The nightly export held every connection of checkout's pool.")
    assert not covers(POOL, "The nightly export held every connection of billing's pool.")
    assert not covers(POOL, "The nightly export does not hold connections of checkout's pool.")
    assert not covers(POOL, "The nightly export held 50 connections of checkout's pool.")


def test_a_changed_figure_is_told_from_a_denial():
    assert changes_a_figure(*CONTRADICTIONS[2])
    assert not changes_a_figure(*CONTRADICTIONS[0])


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_repeats_itself(text):
    assert compare(text, text) == Relation.REPEAT
