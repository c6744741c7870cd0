"""`opslore knowledge audit`: what is wrong with the entries of either tier. It changes nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from memory.folders.records import WORKSPACE_TYPES, Record
from memory.personal.rules.sameness import Reading
from memory.personal.rules.upkeep import duplicates, is_idle
from memory.workspace.rules import REFRESH

_STATUS = re.compile(
    r"\b(right now|at the moment|as of (now|today)|today|tonight|yesterday|this "
    r"(morning|afternoon|evening|week)|"
    r"in progress|(is|are) (currently|still) \w+|(is|are) "
    r"(down|failing|degraded|broken|red|blocked)(?= ?[.,;]|$)|"
    r"(run|build|pipeline|job|pr|deploy) #?\d+ (has )?(failed|passed|succeeded|is|was))",
    re.I,
)


class Finding(NamedTuple):
    kind: str
    name: str
    detail: str


def findings(
    records: Sequence[Record], last_used: Mapping[str, datetime | None], now: datetime
) -> Iterator[Finding]:
    for newer, older in duplicates([Reading(record) for record in records]):
        yield Finding("duplicate", older.name, f"repeats {newer.name}")
    for record in records:
        shared = record.type in WORKSPACE_TYPES
        # A channel's purpose may well say "today", and a lesson describes a failure in the present tense.
        text = (
            record.description
            if shared or record.type == "investigation_learning"
            else f"{record.description}\n{record.body}"
        )
        if record.type != "preference" and (status := _STATUS.search(text)):
            yield Finding("status_note", record.name, f"“{status[0]}” describes one moment")
        if not record.evidence:
            yield Finding("missing_evidence", record.name, "has no quote or reading behind it")
        if now - record.updated > 2 * REFRESH if shared else is_idle(record, last_used.get(record.name), now):
            yield Finding("stale", record.name, f"unchanged for {(now - record.updated).days} days")
