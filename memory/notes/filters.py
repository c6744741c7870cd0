"""Searching and filtering notes, for the admin's list and the API alike."""

from typing import Any

import django_filters
from django import forms
from django.db.models import Q, Value
from django.db.models.functions import Upper

from memory.notes.models.notes import SEARCHED, VersionQuerySet
from memory.notes.rules import GENERAL, Category, Origin, Status, normalise_category

CURRENT_STATUSES = [choice for choice in Status.choices if choice[0] != Status.SUPERSEDED]
_SEARCH_BOX = forms.SearchInput({"placeholder": "Title, knowledge or category", "data-key": "/"})


class NoteFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(label="Search", method="search", max_length=500, widget=_SEARCH_BOX)
    status = django_filters.ChoiceFilter(label="Status", choices=CURRENT_STATUSES, empty_label="Any")
    category = django_filters.CharFilter(
        label="Category",
        method="in_category",
        widget=forms.Select(choices=[("", "Any"), *Category.choices, ("general", "General")]),
    )
    origin = django_filters.ChoiceFilter(label="Origin", choices=Origin.choices, empty_label="Any")
    service = django_filters.CharFilter(label="Service", method="about_service")

    def search(self, versions: VersionQuerySet, name: str, text: str) -> Any:
        versions = versions.alias(searched=SEARCHED)
        for word in text.split():
            found = Q(searched__contains=Upper(Value(word)))
            versions = versions.filter(found | Q(category=GENERAL) if word.casefold() == "general" else found)
        return versions

    def in_category(self, versions: VersionQuerySet, name: str, category: str) -> Any:
        return versions.filter(category=normalise_category(category))

    def about_service(self, versions: VersionQuerySet, name: str, service: str) -> Any:
        return versions.filter(services__overlap=[service, service.lower()])
