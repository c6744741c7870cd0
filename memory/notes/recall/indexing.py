"""Writing index entries: after a save, after Redact, and in the background for whatever is behind."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.locks import lock_team
from accounts.models import Team
from memory.notes.models import IndexChange, IndexEntry, NoteVersion
from memory.notes.recall import rules
from memory.search.embedding import Embedder, available_embedder
from memory.search.wording import pack

CHANGES_KEPT = timedelta(days=2)
_BATCH = 50
_INDEXED = ("title", "knowledge", "category", *rules.SCOPE_BONUS)


def pack_version(version: NoteVersion) -> bytes:
    tags = [tag for part in rules.SCOPE_BONUS for tag in rules.scope_tags(part, getattr(version, part))]
    return pack(rules.wording(version.title, version.knowledge, version.category), tags)


def index_versions(versions: Sequence[NoteVersion], *, threads: int = 1) -> None:
    """Make these versions findable by meaning. With the model down they get no vector until a sweep.

    Wording needs no call: a version is found by it from the moment its row exists.
    """
    with ThreadPoolExecutor(threads) as pool:
        entries = list(pool.map(partial(_entry, embedder=available_embedder()), versions))
    for team in {version.team for version in versions}:
        _store(team, [entry for entry in entries if entry.team_id == team.pk])


def reindex(team: Team, version_ids: Iterable[UUID]) -> None:
    """For Redact, in its transaction: drop all that was made from the old words, and index the new."""
    versions = NoteVersion.objects.filter(team=team, pk__in=list(version_ids))
    IndexEntry.objects.filter(version__in=versions).delete()
    # A secret can be in any number of notes, and the sweep takes those that one batch leaves.
    batch = list(versions.current().select_related("team")[:_BATCH])
    transaction.on_commit(partial(index_versions, batch), robust=True)


def backlog() -> QuerySet[NoteVersion]:
    """Current versions with no vector from the configured model. Hidden ones count, as they can return."""
    return NoteVersion.objects.current().exclude(index_entry__model=settings.EMBEDDING_MODEL)


def drop_old_changes(team: Team) -> None:
    IndexChange.objects.filter(team_id=team.pk, created_at__lt=timezone.now() - CHANGES_KEPT).delete()


def catch_up(team: Team, seconds: float) -> int:
    """Work through the backlog for about this long, Active notes first. Returns how many were indexed."""
    deadline = time.monotonic() + seconds
    waiting = list(backlog().filter(team=team).order_by("status").values_list("pk", flat=True))
    # With the model down, the vectors of the last one stay: a mistyped name must not cost them.
    if not waiting or not available_embedder():
        return 0
    done = 0
    for start in range(0, len(waiting), _BATCH):
        versions = list(backlog().filter(pk__in=waiting[start : start + _BATCH]).select_related("team"))
        index_versions(versions)
        done += len(versions)
        if time.monotonic() > deadline:
            break
    return done


def _entry(version: NoteVersion, embedder: Embedder | None) -> IndexEntry:
    return IndexEntry(
        team_id=version.team_id,
        note_id=version.note_id,
        version=version,
        wording=pack_version(version),
        vector=embedder.embed_one(rules.passage(version.title, version.knowledge)) if embedder else None,
        model=embedder.name if embedder else "",
    )


@transaction.atomic
def _store(team: Team, entries: list[IndexEntry]) -> None:
    """Embedding is slow, and a version may have been superseded or redacted since it was read."""
    lock_team(team, "notes")
    stored = NoteVersion.objects.current().filter(pk__in=[entry.version_id for entry in entries])
    words = {pk: columns for pk, *columns in stored.values_list("pk", *_INDEXED)}
    IndexEntry.objects.bulk_create(
        [
            entry
            for entry in entries
            if words.get(entry.version_id) == [getattr(entry.version, name) for name in _INDEXED]
        ],
        update_conflicts=True,
        unique_fields=["note"],
        update_fields=["version", "wording", "vector", "model"],
    )
