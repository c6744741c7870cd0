"""What scores need to know of a team's Active notes as a whole: each term's rarity, and the mean vector.

Writes keep running totals. Privacy changes with no write to a note, so reading takes hidden notes off.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import BinaryField, Func, QuerySet

from accounts.models import Team
from accounts.planning import plans_kept
from memory.notes.models import IndexEntry, KeyCount, VectorTotal, hidden_notes
from memory.notes.recall.statements import written_once
from memory.notes.rules import Status

_ADD_COUNTS = """
    INSERT INTO notes_keycount (team_id, key, holders) SELECT %s, * FROM unnest(%s::int[], %s::int[])
    ON CONFLICT (team_id, key) DO UPDATE SET holders = notes_keycount.holders + excluded.holders
"""
_READ = """
    SELECT NULL::uuid, ARRAY[key], holders, NULL, NULL::bytea FROM notes_keycount
    WHERE team_id = %(team)s AND key = ANY(%(keys)s::int[])
    UNION ALL SELECT NULL, NULL, entries, model, total FROM notes_vectortotal WHERE team_id = %(team)s
    UNION ALL SELECT note_id, keys, (status = 'active')::int, model, halfvec_send(vector)
    FROM notes_indexentry WHERE note_id = ANY(ARRAY({hidden}))
"""


@dataclass
class Statistics:
    holders: Counter[int] = field(default_factory=Counter)
    entries: Counter[str] = field(default_factory=Counter)
    """By the model of their vector."""
    totals: dict[str, np.ndarray] = field(default_factory=dict)
    hidden: list[UUID] = field(default_factory=list)
    """Of any status."""

    def count(self, keys: Iterable[int], model: str, sent_vector: bytes | None, times: int) -> None:
        self.holders.update(dict.fromkeys(keys, times))
        vector = np.frombuffer(sent_vector, ">f2", offset=4).astype(float) if sent_vector else np.empty(0)
        self.add(model, times, times * vector)

    def add(self, model: str, entries: int, total: np.ndarray) -> None:
        self.entries[model] += entries
        if total.size:
            self.totals[model] = self.totals.get(model, 0) + total


@plans_kept()
def of_visible_notes(team: Team, keys: Collection[int]) -> Statistics:
    found = Statistics()
    with connection.cursor() as cursor:
        cursor.execute(
            _READ.format(hidden=written_once(hidden_notes, team)), {"team": team.pk, "keys": list(keys)}
        )
        for hidden, held, number, model, data in cursor.fetchall():
            if hidden:
                found.hidden.append(hidden)
                found.count(held, model, data, -number)
            elif held:
                found.holders[held[0]] += number
            else:
                found.add(model, number, np.frombuffer(data))
    return found


@contextmanager
def recounted(team_id: UUID, note_ids: Collection[UUID]) -> Iterator[None]:
    """Goes around every write to entries, under the team's notes lock."""
    change = Statistics()
    for row in _active(note_ids):
        change.count(*row, -1)
    yield
    for row in _active(note_ids):
        change.count(*row, 1)
    if moved := {key: number for key, number in change.holders.items() if number}:
        with connection.cursor() as cursor:
            cursor.execute(_ADD_COUNTS, [team_id, list(moved), list(moved.values())])
        KeyCount.objects.filter(
            team=team_id, key__in=[key for key in moved if moved[key] < 0], holders=0
        ).delete()
    for model in list(change.entries):
        stored, _ = VectorTotal.objects.get_or_create(team_id=team_id, model=model)
        change.add(model, stored.entries, np.frombuffer(stored.total))
        stored.entries, stored.total = change.entries[model], change.totals.get(model, np.empty(0)).tobytes()
        stored.save() if stored.entries else stored.delete()


def _active(note_ids: Collection[UUID]) -> QuerySet[IndexEntry, tuple[list[int], str, bytes | None]]:
    # The binary form is many times quicker to decode than a vector's text.
    sent = Func("vector", function="halfvec_send", output_field=BinaryField())
    return IndexEntry.objects.filter(pk__in=note_ids, status=Status.ACTIVE).values_list("keys", "model", sent)
