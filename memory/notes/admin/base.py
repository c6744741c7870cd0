from typing import Any

from accounts.admin import Page
from accounts.admin.panels import collect_panels
from memory.notes.actions import Stale
from memory.notes.models import Note, NoteVersion
from memory.notes.reading import evidence_with_sources
from memory.notes.timeline import timeline


class NotePage(Page):
    """A page about one note's current version."""

    model = Note
    parent = "notes"
    version: NoteVersion

    def load(self) -> None:
        self.version = NoteVersion.objects.visible_to(self.actor).current().find(note=self.kwargs["pk"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        own = [(self.version.title, self.url("note", self.version.note_id))]
        return super().get_crumbs() + (own if self.name != "note" else [])

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(version=self.version, **kwargs)


def grounds(page: Page, version: NoteVersion) -> dict[str, Any]:
    """What a reviewer decides on."""
    return {
        "evidence": evidence_with_sources(page.actor, version),
        "panels": collect_panels("panels", "for_note", page.actor, version),
    }


def what_changed(page: Page, stale: Stale) -> dict[str, Any]:
    current = stale.current
    return {
        "seen": stale.seen,
        "before": current.note.versions.filter(number=stale.seen.version).first() or current,
        "current": current,
        "latest": next(event for event in timeline(page.actor, current.note) if event.status),
    }
