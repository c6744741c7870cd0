"""The notes that a run recalled, as one viewer may see them now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from accounts.actors import Actor
from investigations.pipeline.models import Investigation
from memory.notes.models import NoteVersion


@dataclass(frozen=True)
class UsedNote:
    version: NoteVersion | None
    """None if the note is withheld."""
    verdict: str = ""


def visible_versions(actor: Actor, investigations: Sequence[Investigation]) -> dict[UUID, NoteVersion]:
    ids = {pk for row in investigations if row.report for pk in row.report.note_versions}
    return NoteVersion.objects.visible_to(actor).in_bulk(ids)


def used_notes(investigation: Investigation, versions: Mapping[UUID, NoteVersion]) -> list[UsedNote]:
    if not (report := investigation.report):
        return []
    verdicts = {review.note: review.verdict for review in report.writeup.notes}
    recalled = [versions.get(pk) for pk in report.note_versions]
    return [
        UsedNote(version, verdicts.get(str(version.note_id), "") if version else "") for version in recalled
    ]
