"""The pages that only read: the list, a note, and its versions."""

from itertools import zip_longest
from typing import Any

from django.db.models import QuerySet

from accounts.admin import ListPage, Nav, register
from memory.notes.admin.base import NotePage, grounds
from memory.notes.filters import NoteFilter
from memory.notes.models import NoteVersion, Recall, ReviewRequest, track_records
from memory.notes.rules import STATUS_ACTIONS
from memory.notes.timeline import timeline


class NoteListFilter(NoteFilter):
    def filter_queryset(self, queryset: Any) -> Any:
        if "needs_review" in self.data:
            queryset = queryset.filter(note__in=ReviewRequest.objects.open().values("note"))
        return super().filter_queryset(queryset)


@register("notes/", "notes", Nav("Memory", "Notes", "sticky_note_2", 10))
class NoteList(ListPage):
    template_name = "notes/list.html"
    title = "Notes"
    filterset_class = NoteListFilter
    extra_context = {"bulk_actions": STATUS_ACTIONS}

    def get_queryset(self) -> QuerySet[NoteVersion]:
        versions = NoteVersion.objects.visible_to(self.actor).current()
        return versions.prefetch_related("author").order_by("-created_at", "-pk")

    def get_rows(self, rows: list[NoteVersion]) -> list[dict[str, Any]]:
        records = track_records(version.note_id for version in rows)
        return [
            {
                "version": version,
                "record": records[version.note_id],
                "actions": version.actions_for(self.actor),
            }
            for version in rows
        ]


@register("notes/<uuid:pk>/", "note")
class NoteDetail(NotePage):
    template_name = "notes/note.html"

    def get_title(self) -> str:
        return self.version.title

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        note = self.version.note
        recalls = (
            Recall.objects.visible_to(self.actor).filter(note=note).select_related("run__agent", "run__user")
        )
        return super().get_context_data(
            **grounds(self, self.version),
            actions=self.version.actions_for(self.actor),
            requests=ReviewRequest.objects.visible_to(self.actor).open().filter(note=note).with_reasons(),
            record=track_records([note.pk])[note.pk],
            recalls=recalls.order_by("-created_at")[:8],
            timeline=timeline(self.actor, note),
        )


@register("notes/<uuid:pk>/history/", "note_history")
class VersionHistory(NotePage):
    template_name = "notes/history.html"
    title = "Version history"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lineage = NoteVersion.objects.visible_to(self.actor).filter(note=self.version.note_id)
        versions = list(lineage.select_related("author", "agent").order_by("-number"))
        return super().get_context_data(versions=list(zip_longest(versions, versions[1:])))
