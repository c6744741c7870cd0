"""Each process's copy of a team's index, brought up to date with PostgreSQL before every use.

It holds ids, statuses, vectors and hashed terms, and no words. It only proposes candidates: callers read
them back through `visible_to`.
"""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection
from django.db.models import BinaryField, Func

from accounts.actors import Actor
from accounts.models import Team
from memory.notes.models import NoteVersion
from memory.notes.recall.indexing import CHANGES_KEPT, pack_version
from memory.notes.rules import Status
from memory.search.embedding import Embedder
from memory.search.ranking import Index
from memory.search.wording import Mask

_CHUNK = 2000
_GONE = -1
_STATUS_CODES = {status: code for code, status in enumerate(Status.values)}

# Every transaction before a snapshot's xmin has ended, so no change can still appear behind it. The upper
# bound leaves out rows restored from another server, whose ids mean nothing here.
_CHANGES = """
    SELECT pg_snapshot_xmin(snapshot)::text::bigint, change.id, change.note_id, change.transaction
    FROM pg_current_snapshot() AS snapshot
    LEFT JOIN notes_indexchange AS change ON change.team_id = %s AND change.transaction
        BETWEEN coalesce(%s, pg_snapshot_xmin(snapshot)::text::bigint)
        AND greatest(pg_snapshot_xmax(snapshot), pg_current_xact_id_if_assigned())::text::bigint
"""


class TeamIndex:
    """The team's current, visible versions in every status. Only the Active ones shape scores."""

    def __init__(self, team: Team, embedder: Embedder | None) -> None:
        self.team, self.embedder = team, embedder
        self.lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        """Start again from nothing at the next use."""
        self.index = Index(self.embedder.dimensions if self.embedder else 0)
        self.version_ids: list[UUID] = []
        self._statuses = np.empty(0, np.int8)
        self._slots: dict[UUID, int] = {}
        self._horizon: int | None = None
        self._unsettled: set[tuple[int, UUID | None]] = set()
        self._doubted: set[UUID] = set()
        self.used_at = time.time()

    def doubt(self, version_ids: Collection[UUID]) -> None:
        """PostgreSQL refused these. If the log does not explain why, the next use checks the whole team."""
        with self.lock:
            self._doubted.update(version_ids)

    def having(self, *statuses: str) -> Mask:
        found = np.zeros(len(self._statuses), bool)
        for status in statuses:
            found |= self._statuses == _STATUS_CODES[status]
        return found

    def follow_changes(self) -> None:
        missed_some = time.time() - self.used_at > CHANGES_KEPT.total_seconds() / 2
        mostly_gone = len(self.version_ids) > 1.5 * len(self._slots) + _CHUNK
        if missed_some or mostly_gone:
            self.forget()
        with connection.cursor() as cursor:
            cursor.execute(_CHANGES, [self.team.pk, self._horizon])
            rows = cursor.fetchall()
        horizon = rows[0][0]
        changes = {(pk, note): transaction for _, pk, note, transaction in rows if pk}
        # A change is either new, or was seen from inside a transaction that this one cannot see.
        notes = {note for _, note in changes.keys() ^ self._unsettled}
        if notes or self._horizon is None:
            self._read(notes, whole_team=self._horizon is None or None in notes)
        if self._doubted and any(self.version_ids[slot] in self._doubted for slot in self._slots.values()):
            self._read((), whole_team=True)
        self._doubted.clear()
        self._unsettled = {change for change, transaction in changes.items() if transaction >= horizon}
        self._horizon, self.used_at = horizon, time.time()

    def _read(self, changed: Collection[UUID | None], *, whole_team: bool) -> None:
        visible = NoteVersion.objects.visible_to(Actor.system(self.team)).current()
        wanted = set(changed)
        if whole_team:
            wanted |= set(visible.values_list("note", flat=True)) ^ self._slots.keys()
        for note in self._slots.keys() & wanted:
            slot = self._slots.pop(note)
            self.index.discard(slot)
            self._statuses[slot] = _GONE
        # Decoding the binary form is many times quicker than parsing a vector's text.
        rows = visible.values_list(
            *("pk", "note", "status", "index_entry__wording", "index_entry__model"),
            Func("index_entry__vector", function="halfvec_send", output_field=BinaryField()),
        )
        notes = list(filter(None, wanted))
        for start in range(0, len(notes), _CHUNK):
            if found := list(rows.filter(note__in=notes[start : start + _CHUNK])):
                self._add(found)

    def _add(self, rows: list[tuple]) -> None:
        ids, notes, statuses, wordings, models, vectors = zip(*rows, strict=True)
        unindexed = NoteVersion.objects.in_bulk(
            [pk for pk, packed in zip(ids, wordings, strict=True) if packed is None]
        )
        model = self.embedder.name if self.embedder else None
        self.index.add(
            [
                pack_version(unindexed[pk]) if packed is None else packed
                for pk, packed in zip(ids, wordings, strict=True)
            ],
            [
                np.frombuffer(vector, ">f2", offset=4) if vector and made_by == model else None
                for vector, made_by in zip(vectors, models, strict=True)
            ],
            [status == Status.ACTIVE for status in statuses],
        )
        self._slots.update((note, slot) for slot, note in enumerate(notes, len(self.version_ids)))
        self.version_ids += ids
        self._statuses = np.append(
            self._statuses, np.array([_STATUS_CODES[status] for status in statuses], np.int8)
        )


_held: dict[UUID, TeamIndex] = {}
_holding = threading.Lock()


@contextmanager
def current_index(team: Team, embedder: Embedder | None) -> Iterator[TeamIndex]:
    """The team's index as of now, for this thread alone until the block ends."""
    # Waiting for a pooled connection while holding the lock would stall the threads that have one.
    connection.ensure_connection()
    with _holding:
        held = _held.pop(team.pk, None)
        if held is None or held.embedder is not embedder:
            held = TeamIndex(team, embedder)
        _held[team.pk] = held
        while (
            len(_held) > 1 and sum(len(other.index) for other in _held.values()) > settings.RECALL_NOTES_HELD
        ):
            del _held[next(iter(_held))]
    with held.lock:
        try:
            held.follow_changes()
        except BaseException:
            held.forget()
            raise
        yield held
