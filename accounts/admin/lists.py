"""Columns and filters for `list_display` and `list_filter`, and the change list that pages them."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from typing import Any

from django.contrib import admin
from django.db.models import Manager, Q, QuerySet
from django.template import Context, Engine, Template, Variable, VariableDoesNotExist
from django.utils.html import conditional_escape, escape, format_html, format_html_join
from django.utils.safestring import SafeString
from unfold.views import ChangeList

from accounts.templatetags.opslore import badge, tone, truncatechars, when

# Counting every match of a common word would take far longer than showing a page of them.
PAGES_COUNTED = 10
_LONGEST_CELL = 260
_LINKED, _UNLINKED = '<a class="title" href="{url}">{text}</a>', '<span class="title">{text}</span>'


def column(label: str, shows: str, *, below: str = "", ordering: str | None = None) -> Callable[[Any], str]:
    """`shows`, and the grey line `below` it, are each a dotted path from the row, or a template with `row`
    given as text or by its name. Times, choices, related rows and lists are each shown in their own way."""

    def show(row: Any) -> str:
        return _present(Context({"row": row, "team": row.team}), shows)

    show.__dict__.update(shows=shows, below=below)
    return admin.display(show, description=label, ordering=ordering)


def cells(model_admin: Any, row: Any, entries: Mapping[Any, str], url: str) -> str:
    """A row's `<td>` for each entry of `list_display` and its label. A template would be far slower."""
    context, html = Context({"row": row, "team": row.team}), ""
    for place, (entry, label) in enumerate(entries.items()):
        method = entry if callable(entry) else entry != "__str__" and getattr(model_admin, entry, None)
        if callable(method) and not hasattr(method, "shows"):
            shown = as_html(method(row), row.team)
        else:
            shown = _present(context, getattr(method, "shows", entry))
        if is_wide := place == model_admin.wide_column:
            shown = format_html(_LINKED if url else _UNLINKED, url=url, text=shown)
        if below := getattr(entry, "below", "") and _present(context, entry.below):
            shown += format_html('<div class="below">{}</div>', below)
        html += f'<td class="wide">{shown}</td>' if is_wide else f'<td data-label="{label}">{shown}</td>'
    return SafeString(html)


@cache
def _compiled(source: str) -> Any:
    if source == "__str__":
        source = "{{ row|truncatechars:160 }}"
    if source.endswith(".html"):
        return Engine.get_default().get_template(source)
    return Template(source) if "{" in source else Variable(f"row.{source}")


def _present(context: Context, shows: str) -> SafeString:
    if isinstance(compiled := _compiled(shows), Template):
        return compiled.render(context)
    try:
        row, value = context["row"], compiled.resolve(context)
    except VariableDoesNotExist:
        return SafeString()
    if value and hasattr(row, f"get_{shows}_display"):
        return badge(getattr(row, f"get_{shows}_display")(), tone(value))
    return as_html(value, row.team)


def as_html(value: Any, team: Any) -> SafeString:
    if isinstance(value, datetime):
        return when(value)
    if isinstance(value, Manager | QuerySet | list):
        items = value if isinstance(value, list) else value.all()
        return format_html_join(" ", "{}", ((badge(item),) for item in items))
    if hasattr(value, "__html__"):
        return conditional_escape(value)
    text = truncatechars("" if value is None else value, _LONGEST_CELL)
    if hasattr(value, "get_absolute_url"):
        value.team = team
        return format_html('<a href="{}">{}</a>', value.get_absolute_url(), text)
    return escape(text)


def choice_filter(name: str, label: str, options: dict[str, tuple[str, Q]]) -> type[admin.SimpleListFilter]:
    """A filter at `?name=`, from a table of each value's label and condition."""

    class Choice(admin.SimpleListFilter):
        title, parameter_name = label, name

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
            return [(value, text) for value, (text, _) in options.items()]

        def queryset(self, request: Any, queryset: Any) -> Any:
            if not (value := self.value()):
                return queryset
            return queryset.filter(options[value][1]) if value in options else queryset.none()

    return Choice


class SharedFilters(admin.ListFilter):
    """Applies the `filterset_class` that a list shares with the API. It comes last, and takes every
    parameter that is left, so that an address can never filter on a column that is not offered."""

    title = "filters"

    def __init__(self, request: Any, params: dict[str, Any], model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        params.clear()
        self.filterset_class, self.form = model_admin.filterset_class, None

    def has_output(self) -> bool:
        return self.filterset_class is not None

    def queryset(self, request: Any, queryset: Any) -> Any:
        filterset = self.filterset_class(request.GET, queryset, request=request)
        self.form = filterset.form
        return filterset.qs if filterset.is_valid() else queryset.none()


class TeamChangeList(ChangeList):
    def get_results(self, request: Any) -> None:
        number = request.GET.get("page", "")
        paginator = self.model_admin.get_paginator(request, self.queryset, self.list_per_page)
        self.is_filtered = any(value for name, value in request.GET.items() if name not in ("page", "o"))
        self.more_than = None
        if self.is_filtered:
            before = int(number) - 1 if re.fullmatch(r"[0-9]{1,9}", number) else 0
            most = (before + PAGES_COUNTED) * self.list_per_page
            paginator.count = self.queryset.order_by()[: most + 1].count()
            self.more_than = most if paginator.count > most else None
        self.page = paginator.get_page(number)
        self.result_count, self.result_list = paginator.count, list(self.page)
        self.filter_params.pop("page", None)
