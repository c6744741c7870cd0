import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.screening.claims import Relation, changes_a_figure, compare, covers, doubt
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
ADDS = "The autoscaler adds nodes when memory is low."
NEARLY = [
    (ADDS, ADDS.replace("adds", verb))
    for verb in ("removes", "drains", "restarts", "ignores", "cordons", "stops adding", "rarely adds")
] + [
    (ADDS, "When memory is low, nodes are removed by the autoscaler."),
    (ADDS, "Memory is low when the autoscaler adds nodes."),
    (ADDS, ADDS.replace("memory", "disk")),
    *(
        (claim.format(one), claim.format(other))
        for claim, one, other in (
            ("The broker loses data when acks {} 1.", "==", "!="),
            ("Ingest stalls when free disk is {} 10%.", "<", ">"),
            ("The tunnel drops packets when the MTU{}1400.", ">=", "<="),
            ("The gateway times out{} the cache is cold.", " because", ", so"),
            ("The mesh drops connections when shard {} is rebalanced.", "A", "B"),
            ("The quota service rejects writes when zone {} is drained.", "a", "b"),
            ("Sign-on rejects tokens when the clock offset is {} seconds.", "+5", "-5"),
            ("The poller fails when {} replicas are down.", "all", "any"),
            ("The builder crashes when it compiles {} modules.", "C++", "C#"),
            ("The uploader stalls when the link is capped at 100 {}.", "Mb", "MB"),
        )
    ),
    (ADDS, ADDS.replace("when", "unless")),
    ("The importer locks the orders table at night.", "The importer unlocks the orders table at night."),
    (
        "The firewall allows traffic from the batch subnet.",
        "The firewall blocks traffic from the batch subnet.",
    ),
    (
        "The firewall allows traffic from the batch subnet.",
        "The firewall allows traffic to the batch subnet.",
    ),
    (
        "The gateway accepts expired tokens after a restart.",
        "The gateway rejects expired tokens after a restart.",
    ),
    ("The mailer opens its circuit breaker under load.", "The mailer closes its circuit breaker under load."),
    ("The mailer fills the outbox queue every morning.", "The mailer drains the outbox queue every morning."),
    ("The worker fleet scales out on weekends.", "The worker fleet scales in on weekends."),
    ("The sidecar turns tracing on after a deploy.", "The sidecar turns tracing off after a deploy."),
    ("A failover promotes the oldest replica.", "A failover demotes the oldest replica."),
    ("The cron job starts the indexer at midnight.", "The cron job kills the indexer at midnight."),
    (
        "The uploader encrypts files before storing them.",
        "The uploader compresses files before storing them.",
    ),
    ("Billing reads from the ledger replica.", "Billing writes to the ledger replica."),
    ("All brokers restart during an upgrade.", "Some brokers restart during an upgrade."),
    ("The scheduler evicts the reporter.", "The reporter evicts the scheduler."),
    ("The scheduler evicts the reporter.", "The scheduler is evicted by the reporter."),
    ("The order service throttles the stock service.", "The stock service throttles the order service."),
    ("Traffic fails over from Dublin to Frankfurt.", "Traffic fails over from Frankfurt to Dublin."),
    ("Traffic fails over from Dublin to Frankfurt.", "Traffic fails over to Dublin from Frankfurt."),
    ("Migrations run before the cache warms.", "The cache warms before migrations run."),
    ("The index is stale because the queue is stuck.", "The queue is stuck because the index is stale."),
    ("The batch size goes from 50 to 500 at night.", "The batch size goes from 500 to 50 at night."),
    ("The client makes 3 retries over 5 connections.", "The client makes 5 retries over 3 connections."),
    ("Sessions are kept in Redis for a week.", "Sessions are kept in Memcached for a week."),
    ("The prod ledger is sharded by tenant.", "The staging ledger is sharded by tenant."),
]
REPLACEMENTS = [
    ("prod is eks-1", "prod moved to eks-2"),
    ("Production runs on eks-1.", "Prod moved from eks-1 to eks-2."),
    ("prod moved to eks-2", "prod moved to eks-3"),
    ("The session store is Redis.", "The session store is now Valkey."),
    ("Logs are kept in Loki.", "We migrated logs to OpenSearch."),
    ("Billing is owned by team Otter.", "Team Heron replaced team Otter as the owner of billing."),
    ("The ledger runs Postgres 14.", "The ledger was upgraded to Postgres 16."),
]


def closeness(a, b):
    one, other = get_embedder().embed([a, b])
    return float(one @ other)


def relation(a, b):
    return compare(a, b, cosine=closeness(a, b))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(*pair, Relation.REPEAT) for pair in REPEATS]
    + [(*pair, Relation.CONTRADICTION) for pair in CONTRADICTIONS]
    + [(*pair, Relation.UNRELATED) for pair in UNRELATED],
)
def test_how_two_claims_relate(a, b, expected):
    assert relation(a, b) == relation(b, a) == expected


@pytest.mark.parametrize(("a", "b"), NEARLY + REPLACEMENTS)
def test_claims_that_differ_in_one_thing_stay_apart_and_are_shown(a, b):
    for cosine in (None, closeness(a, b), 1):
        assert Relation.REPEAT not in (compare(a, b, cosine=cosine), compare(b, a, cosine=cosine))
    assert not covers(a, b)
    assert not covers(b, a)
    assert doubt(b, a, cosine=closeness(a, b))


@pytest.mark.parametrize(("old", "new"), REPLACEMENTS)
def test_a_changed_fact_may_replace_the_earlier_one(old, new):
    assert "may replace" in doubt(new, old)


@pytest.mark.parametrize(
    ("a", "b"), [*REPEATS, UNRELATED[-3], ("prod is eks-1", "The wiki moved to Notion.")]
)
def test_a_rewording_or_another_topic_raises_no_doubt(a, b):
    assert doubt(b, a, cosine=closeness(a, b)) == ""


def test_a_doubt_names_the_words():
    assert doubt(NEARLY[0][1], ADDS) == "The newer one says “removes” where the older says “adds”."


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
