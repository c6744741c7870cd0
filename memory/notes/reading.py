"""Loading versions with what is shown beside them, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects

from accounts.actors import Actor
from memory.incidents.models import Document
from memory.notes.models import Evidence, NoteVersion, TrackRecord, track_records


@dataclass(frozen=True)
class ShownNote:
    version: NoteVersion
    evidence: list[Evidence]
    track_record: TrackRecord
    actions: list[Any]


def show(actor: Actor, versions: Iterable[NoteVersion]) -> list[ShownNote]:
    versions = list(versions)
    prefetch_related_objects(versions, "note", "author", "incident", "alert", _without_text("document"))
    ids = {version.note_id for version in versions}
    evidence: dict[UUID, list[Evidence]] = defaultdict(list)
    for row in Evidence.objects.visible_to(actor).filter(note__in=ids):
        row.team = actor.team
        evidence[row.note_id].append(row)
    records = track_records(ids)
    return [
        ShownNote(version, evidence[version.note_id], records[version.note_id], version.actions_for(actor))
        for version in versions
    ]


def evidence_with_sources(actor: Actor, version: NoteVersion) -> list[Evidence]:
    rows = list(Evidence.objects.visible_to(actor).filter(note=version.note_id).select_related("team"))
    prefetch_related_objects(rows, "incident", "alert", _without_text("document"))
    return rows


def _without_text(path: str) -> Any:
    """A document can hold megabytes, of which only its name is wanted."""
    return Prefetch(path, Document.objects.only("key", "title"))
