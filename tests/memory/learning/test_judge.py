import pytest

from memory.learning.findings.judge import by_wording

POOL = (
    "Nightly export exhausts the checkout connection pool",
    "The nightly export holds every connection of checkout's pool, so checkout requests time out.",
)
DISK = (
    "Unrotated WAL archives fill checkout's database disk",
    "When archiving to object storage fails, WAL segments pile up until the volume is full and writes stop."
    " Look at the archiver's failure count before the disk alert.",
)
CACHE = (
    "A cold cache after a deploy slows checkout",
    "Each deploy empties the price cache, so every request goes to the database until it warms up.",
)
FINDINGS = {
    POOL: [
        "The nightly export held every connection of checkout's pool.",
        "Checkout's connection pool was exhausted by the export job.",
        "An overnight export took all database connections, and checkout timed out waiting for one.",
        "Pool exhaustion in checkout, caused by the nightly export batch starting at its usual hour.",
    ],
    DISK: [
        "The WAL archiver kept failing, so segments filled the database volume.",
        "Checkout's Postgres disk filled up with WAL files that could not be archived.",
    ],
    CACHE: [
        "The release flushed the price cache and the database took every read.",
        "Latency came from a cold cache following the deployment.",
    ],
    None: [
        "Checkout's TLS certificate expired.",
        "Checkout requests timed out.",
        "A bad deploy of checkout introduced a null pointer error.",
        "Checkout requests timed out because the payment provider was slow.",
        "A connection leak in checkout's retry code exhausted the pool.",
        "The nightly export wrote a corrupt file, which crashed checkout's parser.",
        "Debug logging filled checkout's disk.",
        "The database was slow because an index was dropped.",
        "The nightly export does not hold connections of checkout's pool.",
        "checkout",
        "",
    ],
}


@pytest.mark.parametrize(
    ("right", "finding"), [(note, one) for note, all_ in FINDINGS.items() for one in all_]
)
def test_only_the_note_with_the_finding_s_mechanism_passes(right, finding):
    scores = {
        note: by_wording(
            note[0], ". ".join(note), ["checkout"], finding=finding, at_fault=["checkout"], observed=""
        ).score
        for note in (POOL, DISK, CACHE)
    }
    assert [note for note, score in scores.items() if score >= 70] == ([right] if right else []), list(
        scores.values()
    )


def test_the_same_mechanism_in_another_service_does_not_pass():
    finding = "The nightly export held every connection of billing's pool."
    mark = by_wording(
        POOL[0], ". ".join(POOL), ["checkout"], finding=finding, at_fault=["billing"], observed=""
    )
    assert mark.score < 70
