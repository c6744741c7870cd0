"""What upkeep archives and merges, and when."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from memory.folders.records import Record
from memory.personal.rules.sameness import Reading, are_one

INTERVAL = timedelta(hours=6)
IDLE = timedelta(days=120)
NEVER_IDLE = ("user", "preference")
SESSIONS_READ = 30

_MADE_UP = r"(?:demo|sample|synthetic|made[- ]up|fake|fictional|fictitious|dummy)"
# A demo cluster and a sample rate are real. A demo repository and a sample run are not.
_MADE_UP_THING = re.compile(
    rf"\b{_MADE_UP} (?:repo|repository|run|data|dataset|incident|investigation|scenario|alert)s?\b", re.I
)
_MADE_UP_PATH = re.compile(rf"(?:^|[-_/.]){_MADE_UP}s?(?:$|[-_/.])")


def is_made_up(reading: Reading) -> bool:
    record = reading.record
    if record.type in NEVER_IDLE:
        return False
    opening = record.body.partition("\n")[0]
    return bool(
        _MADE_UP_THING.search(f"{record.description}\n{opening}\n{record.evidence}")
        or (reading.repository and _MADE_UP_PATH.search(reading.repository.path))
    )


def is_idle(record: Record, last_used_at: datetime | None, now: datetime) -> bool:
    return record.type not in NEVER_IDLE and now - max(record.updated, last_used_at or record.updated) >= IDLE


def duplicates(readings: Sequence[Reading]) -> Iterator[tuple[Record, Record]]:
    """Each memory that repeats a newer one, after that newer one."""
    holders: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        for key in _keys(reading):
            holders[key].append(reading)
    repeated: set[str] = set()
    rank = {
        r.record.name: at
        for at, r in enumerate(sorted(readings, key=lambda r: r.record.updated, reverse=True))
    }
    pairs = []
    for reading in readings:
        # Of two that say the same, one has all the other's words, so its rarest word finds it.
        for other in min((holders[key] for key in _keys(reading)), key=len, default=[]):
            if other is not reading and are_one(reading, other):
                pairs.append(sorted([reading, other], key=lambda r: rank[r.record.name]))
    for newer, older in sorted(pairs, key=lambda pair: [rank[r.record.name] for r in pair]):
        if newer.record.name not in repeated and older.record.name not in repeated:
            repeated.add(older.record.name)
            yield newer.record, older.record


def _keys(reading: Reading) -> set[str]:
    return {reading.repository.path} if reading.repository else set(reading.body)
