from typing import Any

import django_filters
from django import forms
from django.db.models import Q

from memory.notes.models import NoteVersion, is_shown

_DAY = forms.DateInput({"type": "date"})
_SUBJECTS = (
    "note",
    "lesson",
    "skill",
    "task",
    "instructions",
    "incident",
    "member",
    "token",
    "team",
    "connector",
    "audit",
    "text",
)


class AuditFilter(django_filters.FilterSet):
    action = django_filters.CharFilter(
        label="About",
        lookup_expr="startswith",
        widget=forms.Select(choices=[("", "Anything"), *((name, name.capitalize()) for name in _SUBJECTS)]),
    )
    actor = django_filters.CharFilter(label="Person or agent", method="done_by")
    since = django_filters.DateFilter("created_at", "date__gte", label="From", widget=_DAY)
    until = django_filters.DateFilter("created_at", "date__lte", label="To", widget=_DAY)
    note = django_filters.UUIDFilter(method="about_note", widget=forms.HiddenInput)

    def done_by(self, entries: Any, name: str, who: str) -> Any:
        named = Q(actor_user__username__iexact=who) | Q(actor_agent__name__iexact=who)
        return entries.filter(named | Q(actor_kind=who.lower()))

    def about_note(self, entries: Any, name: str, note_id: Any) -> Any:
        versions = list(NoteVersion.objects.filter(is_shown(), note=note_id).values_list("pk", flat=True))
        return entries.filter(target_id__in=[str(pk) for pk in versions and [note_id, *versions]])
