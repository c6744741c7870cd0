"""Each person's live memories, held ready in the process. The database says when they changed."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np
from django.conf import settings

from memory.personal.models import Memory, Person
from memory.personal.rules.context import Entry, Shelf
from memory.personal.rules.sameness import Reading
from memory.personal.rules.upkeep import is_made_up

MAX_HELD = 10_000


@dataclass(frozen=True)
class _Row:
    reading: Reading
    vector: bytes | None
    made_up: bool

    @cached_property
    def entry(self) -> Entry:
        vector = np.frombuffer(self.vector, np.float32) if self.vector else None
        return Entry.of(self.reading.record, self.reading.repository, vector)


@dataclass(frozen=True)
class Held:
    revision: UUID
    model: str
    rows: dict[UUID, _Row]

    @cached_property
    def readings(self) -> list[Reading]:
        return [row.reading for row in self.rows.values()]

    @cached_property
    def made_up(self) -> set[str]:
        return {row.reading.record.name for row in self.rows.values() if row.made_up}

    @cached_property
    def shelf(self) -> Shelf:
        """What the assistant may be shown."""
        return Shelf([row.entry for row in self.rows.values() if not row.made_up])


_held: OrderedDict[UUID, Held] = OrderedDict()
_holding = threading.Lock()


def held_for(person: Person) -> Held:
    """The memories as of `person.revision`, which the caller has just read. Only changed rows are fetched."""
    model = settings.EMBEDDING_MODEL
    with _holding:
        earlier = _held.get(person.pk)
        if earlier and (earlier.revision, earlier.model) == (person.revision, model):
            _held.move_to_end(person.pk)
            return earlier
    known = earlier.rows if earlier and earlier.model == model else {}
    live = person.memories.filter(archived="")
    revisions = list(live.values_list("revision", flat=True)) if known else []
    rows = {revision: known[revision] for revision in revisions if revision in known}
    changed = live.filter(revision__in=set(revisions) - rows.keys()) if known else live
    rows |= {memory.revision: _row(memory, model) for memory in changed}
    held = Held(person.revision, model, rows)
    with _holding:
        _held[person.pk] = held
        _held.move_to_end(person.pk)
        while sum(len(other.rows) + 1 for other in _held.values()) > MAX_HELD:
            _held.popitem(last=False)
    return held


def _row(memory: Memory, model: str) -> _Row:
    reading = Reading(memory.record)
    vector = bytes(memory.vector) if memory.vector and memory.embedding_model == model else None
    return _Row(reading, vector, not memory.restored and is_made_up(reading))
