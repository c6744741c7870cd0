"""The base of every `ModelAdmin` for a team's rows."""

from functools import partial
from typing import Any

from django import forms
from django.contrib.admin.templatetags.admin_list import result_headers
from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseNotAllowed, QueryDict
from django.template.response import TemplateResponse
from django.utils.html import escape
from django.utils.text import capfirst
from unfold.admin import ModelAdmin

from accounts.admin.buttons import button
from accounts.admin.guards import answer
from accounts.admin.lists import SharedFilters, TeamChangeList, cells, choice_filter
from accounts.admin.pages import PAGES, Nav, Placed, Route, TeamRequest, crumbs_of, done
from accounts.errors import Invalid, NotFound
from accounts.links import page_url
from accounts.rules import Perm

ROW = "<uuid:pk>/"


class TeamForm(forms.ModelForm[Any]):
    """Leaves its instance alone: an action checks and saves the values."""

    fields: dict[str, Any]
    initial: dict[str, Any]
    query: QueryDict  # Of the page's address.

    def _post_clean(self) -> None:
        pass


class TeamAdmin(Placed, ModelAdmin):
    """Reads through `visible_to`, saves through `save_model`'s action, and guards every form.

    Any form may have a `title`, an `intro` and a `submit_label`, and a `prepare(actor, row)` that sets its
    initial values and choices.
    """

    nav: Nav | None = None
    path = ""  # The list's address under the team's.
    pages: dict[str, str] = {}  # The URL name of each that it has: "list", "add", "detail", "change".
    paths: dict[str, str] = {}  # Their addresses under `path`, where those are unusual.
    key = "pk"  # What stands for a row in an address.
    write_permission: Perm | None = Perm.REVIEW
    switch, switched_off = "", ""  # The team's switch that it depends on, and what to say when that is off.
    empty = "Nothing yet."  # For a list with no rows. Its first sentence is the heading.
    links: list[tuple[str, str, str]] = []  # Above the list: label, URL name with any query, icon.
    filterset_class: Any = None
    wide_column = 0  # The one that names the row, and links to it.
    add_form: type[TeamForm] | None = None
    add_label = ""
    takes_reason = False  # Its form changes a status.
    detail_template = ""

    form = TeamForm
    actions: Any = ()
    list_per_page = 50
    list_select_related: Any = ()
    change_list_template = "opslore/change_list.html"
    change_form_template = "opslore/form.html"
    urls: list[Any] = []  # The site serves it under each team, not under its app's label.

    def __init__(self, model: Any, admin_site: Any) -> None:
        super().__init__(model, admin_site)
        self.title = self.title or (self.nav.label if self.nav else "")
        for one in self.list_display:
            if getattr(one, "shows", "") in {field.name for field in model._meta.fields}:
                one.admin_order_field = one.shows
        members = {name: value for base in type(self).__mro__[::-1] for name, value in vars(base).items()}
        self.buttons = [
            (name, one) for name, value in members.items() for one in getattr(value, "buttons", ())
        ]
        PAGES.extend(self.get_routes())

    def get_routes(self) -> list[Route]:
        top, write = self.parent or self.pages["list"], self.write_permission
        views = {
            "list": ("", self.changelist_view, None),
            "add": ("new/", self.add_view, write),
            "detail": (ROW, self.detail_view, None),
            "change": (ROW + "edit/" * ("detail" in self.pages), self.change_view, write),
        }
        routes = {}
        for kind, name in self.pages.items():
            path, view, needs = views[kind]
            parent, nav = (self.parent, self.nav) if kind == "list" else (top, None)
            routes[name] = Route(
                self.address(self.paths.get(kind, path)), name, view, self, parent, nav, needs
            )
        for _, one in self.buttons:
            if one.path is None:
                end = one.name.partition("_")[2].replace("_", "-")
                one.path = f"{self.paths.get('detail', ROW) * (one.on != 'list')}{end}/"
            route = Route(
                self.address(one.path), one.name, self.button_view, self, top, None, one.permission or write
            )
            routes.setdefault(one.name, route)
        return list(routes.values())

    def address(self, path: str) -> str:
        return path[1:] if path.startswith("/") else self.path + path

    # Who may see and change what.

    def get_queryset(self, request: TeamRequest) -> QuerySet[Any]:
        return self.model.objects.visible_to(request.actor)

    def get_object(self, request: TeamRequest, object_id: Any, from_field: Any = None) -> Any:
        """Whoever may not see the row gets 404, and only then whoever may not use the page gets 403."""
        row = object_id and self.get_queryset(request).filter(**{self.key: object_id}).first()
        if object_id and not row:
            raise NotFound
        if request.route.needs:
            request.actor.require(request.route.needs)
        return row

    def has_module_permission(self, request: TeamRequest) -> bool:
        return False

    def has_view_permission(self, request: TeamRequest, obj: Any = None) -> bool:
        return self.is_open_to(request.actor)

    def has_change_permission(self, request: TeamRequest, obj: Any = None) -> bool:
        return self.write_permission is None or request.actor.can(self.write_permission)

    has_add_permission = has_change_permission

    def has_delete_permission(self, request: TeamRequest, obj: Any = None) -> bool:
        return False

    # The list.

    def get_changelist(self, request: TeamRequest, **kwargs: Any) -> type[TeamChangeList]:
        return TeamChangeList

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return True  # `SharedFilters` drops every lookup that no filter has taken.

    def get_list_filter(self, request: TeamRequest) -> list[Any]:
        def by_choice(name: str) -> Any:
            field = self.opts.get_field(name)
            options = {value: (label, Q((name, value))) for value, label in field.choices}
            return choice_filter(name, capfirst(field.verbose_name), options)

        return [*(by_choice(one) if isinstance(one, str) else one for one in self.list_filter), SharedFilters]

    def get_actions(self, request: TeamRequest) -> dict[str, Any]:
        return super().get_actions(request) if self.has_change_permission(request) else {}

    def action_checkbox(self, row: Any) -> str:
        return str(row.pk)

    def annotate_rows(self, request: TeamRequest, rows: list[Any]) -> None:
        """Add to one page of rows whatever takes another query."""

    def get_list_context(self, request: TeamRequest) -> dict[str, Any]:
        return {}

    def changelist_view(
        self, request: TeamRequest, extra_context: Any = None, pk: Any = None
    ) -> HttpResponse:
        if request.method == "POST":
            if any(one.name == request.route.name for _, one in self.buttons):
                return self.button_view(request)
            if not self.get_actions(request):
                return HttpResponseNotAllowed(["GET"])
            if not request.POST.get("_selected_action"):
                raise Invalid("Tick at least one row first.")
        response = super().changelist_view(request, extra_context)
        if not isinstance(response, TemplateResponse) or not response.context_data:
            return response
        changes, team = response.context_data["cl"], request.actor.team
        rows = changes.result_list
        for row in rows:
            row.team = team
        self.annotate_rows(request, rows)
        headers = [head for head in result_headers(changes) if "checkbox" not in str(head["class_attrib"])]
        labels: list[str] = [escape(capfirst(str(head["text"]))) for head in headers]
        columns = dict(zip(self.get_list_display(request), labels, strict=True))
        table = [self.table_row(request, row, columns) for row in rows]
        offered = [one for row in table for one in row["buttons"]]
        response.context_data.update(
            view=self,
            title=self.title,
            rows=rows,
            empty=self.empty.partition(". "),
            is_filtered=changes.is_filtered,
            table=table,
            headers=headers,
            has_buttons=bool(offered),
            asks_reason=any(one.get("reason") for one in offered),
            buttons=[]
            if self.is_off(request)
            else self.get_links(request) + self.get_buttons(request, None, "list"),
            notice=self.is_off(request) and self.switched_off,
        )
        response.context_data.update(self.get_list_context(request))
        return response

    def table_row(self, request: TeamRequest, row: Any, columns: dict[Any, str]) -> dict[str, Any]:
        return {
            "row": row,
            "name": self.name_of(row),
            "tick": self.action_checkbox(row),
            "cells": cells(self, row, columns, self.row_url(request, row)),
            "buttons": self.get_buttons(request, row, "row"),
        }

    def name_of(self, row: Any) -> str:
        return str(row)

    def row_url(self, request: TeamRequest, row: Any) -> str:
        name = self.pages.get("detail") or (self.has_change_permission(request) and self.pages.get("change"))
        return page_url(request.actor.team, name, getattr(row, self.key)) if name else ""

    def is_off(self, request: TeamRequest) -> bool:
        return bool(self.switch) and not request.actor.team.is_on(self.switch)

    def get_links(self, request: TeamRequest) -> list[dict[str, Any]]:
        allowed = {page.name for page in PAGES if page.allows(request.actor)}
        adding = [(self.add_label, self.pages["add"], "add")] if self.add_label else []
        return [
            {
                "label": label,
                "icon": icon,
                "is_link": True,
                "style": "primary" * (name == self.pages.get("add")),
            }
            | {"url": page_url(request.actor.team, name) + mark + query}
            for label, target, icon in [*self.links, *adding]
            for name, mark, query in [target.partition("?")]
            if name in allowed
        ]

    # Buttons.

    def get_buttons(self, request: TeamRequest, row: Any, place: str) -> list[dict[str, Any]]:
        def address(one: button) -> str:
            if ROW in str(one.path):
                return page_url(request.actor.team, one.name, getattr(row, self.key))
            query = f"row={row.pk}" if row else request.GET.urlencode()
            return page_url(request.actor.team, one.name) + (f"?{query}" if query else "")

        return [
            vars(one) | {"action": method, "url": address(one), "is_link": one.is_link or bool(one.form)}
            for method, one in self.buttons
            if place in one.on
            and (request.actor.can(one.permission) if one.permission else self.has_change_permission(request))
            and not self.is_off(request)
            and one.when(row)
        ]

    def button_view(self, request: TeamRequest, pk: Any = None) -> HttpResponse:
        here = {method: one for method, one in self.buttons if one.name == request.route.name}
        first = next(iter(here.values()))
        methods = ["GET"] if first.is_link else ["GET", "POST"] if first.form else ["POST"]
        if request.method not in methods:
            return HttpResponseNotAllowed(methods)
        row = self.get_object(request, pk)
        method = next(iter(here)) if len(here) == 1 else request.POST.get("action", "")
        if method not in here:
            raise Invalid("Choose an action.")
        one, act = here[method], partial(getattr(self, method), request, row)
        if not one.form:
            return self.finish(request, row, act())
        form = self.prepared(request, one.form(**sent(request)), row)
        words = {"title": one.label, "submit_label": one.label, "asks_reason": one.reason} | _words(form)
        show = partial(self.render, request, "opslore/form.html", row, form=form, **words)
        return answer(
            request, form, lambda _: self.finish(request, row, act(form)), lambda _: show(), merges=False
        )

    def finish(self, request: TeamRequest, row: Any, result: Any) -> HttpResponse:
        """After a message, go to the row's own page if it has one and can still be seen, else to the list."""
        if not isinstance(result, str):
            return result
        shown = row and "detail" in self.pages and self.get_queryset(request).filter(pk=row.pk).exists()
        return done(request, result, self.row_url(request, row) if shown else self.list_url(request))

    def list_url(self, request: TeamRequest) -> str:
        return page_url(request.actor.team, self.pages["list"])

    # A row's own page, and its form.

    def get_detail_context(self, request: TeamRequest, row: Any) -> dict[str, Any]:
        return {}

    def detail_view(self, request: TeamRequest, pk: Any) -> HttpResponse:
        if request.method == "POST":
            return HttpResponseNotAllowed(["GET"])
        row = self.get_object(request, pk)
        buttons = self.get_buttons(request, row, "detail")
        if "change" in self.pages and self.has_change_permission(request) and not self.is_off(request):
            url = page_url(request.actor.team, self.pages["change"], pk)
            buttons.insert(0, {"label": "Edit", "url": url, "is_link": True})
        context = {"buttons": buttons, "crumbs": crumbs_of(request)} | self.get_detail_context(request, row)
        return self.render(request, self.detail_template, row, **context)

    def render(self, request: TeamRequest, template: str, row: Any, **context: Any) -> HttpResponse:
        crumbs = crumbs_of(request)
        if row and "detail" in self.pages and request.route.name != self.pages["detail"]:
            crumbs.append((self.name_of(row), self.row_url(request, row)))
        own = {
            "view": self,
            "row": row,
            self.opts.model_name: row,
            "title": row and self.name_of(row),
            "crumbs": crumbs,
            "intro": "",
        }
        return TemplateResponse(request, template, self.admin_site.each_context(request) | own | context)

    def formfield_for_dbfield(self, db_field: Any, request: TeamRequest, **kwargs: Any) -> Any:
        return db_field.formfield(**kwargs)  # The team's pages style plain widgets.

    def prepared(self, request: TeamRequest, form: Any, row: Any) -> Any:
        form.query = request.GET
        if hasattr(form, "prepare"):
            form.prepare(request.actor, row)
        return form

    def build_form(self, request: TeamRequest, row: Any) -> Any:
        form = self.form if row else self.add_form
        fields = self.fields if form is self.form and self.fields else []
        form_class = self.get_form(request, row, form=form, fields=fields)
        return self.prepared(request, form_class(instance=row, **sent(request)), row)

    def save_model(self, request: TeamRequest, obj: Any, form: Any, change: bool) -> Any:
        """Call the action, and return a message or a response. `obj` is None when adding."""
        raise NotImplementedError

    def get_form_context(self, request: TeamRequest, row: Any, form: Any) -> dict[str, Any]:
        return {}

    def show_form(self, request: TeamRequest, row: Any, form: Any) -> HttpResponse:
        context = {
            "form": form,
            "title": "Edit " * ("detail" in self.pages) + self.name_of(row) if row else self.add_label,
            "submit_label": "Save" if row else self.add_label or "Save",
            "form_buttons": self.get_buttons(request, row, "form") if row else [],
            "asks_reason": row and self.takes_reason,
        }
        context |= _words(form) | self.get_form_context(request, row, form)
        return self.render(request, self.change_form_template, row, **context)

    def change_view(self, request: TeamRequest, pk: Any, **kwargs: Any) -> HttpResponse:
        return self.changeform_view(request, pk)

    def changeform_view(self, request: TeamRequest, object_id: Any = None, *args: Any) -> HttpResponse:
        """Django's own would save inside one transaction, and could not show an action's refusal."""
        row = self.get_object(request, object_id)

        def save(form: Any) -> HttpResponse:
            return self.finish(request, row, self.save_model(request, row, form, change=bool(row)))

        return answer(
            request,
            self.build_form(request, row),
            save,
            partial(self.show_form, request, row),
            merges=bool(row),
        )


def _words(form: Any) -> dict[str, str]:
    return {name: getattr(form, name) for name in ("title", "intro", "submit_label") if hasattr(form, name)}


def sent(request: TeamRequest) -> dict[str, QueryDict | Any]:
    """A form's keyword arguments."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}
