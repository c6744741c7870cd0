"""A team's pages. Each knows its actor, answers outsiders with 404, and changes state only on POST."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.generic import TemplateView
from django.views.generic.edit import FormMixin
from django_filters import FilterSet

from accounts.actors import Actor
from accounts.errors import Conflict, Forbidden, Invalid, NotFound, Refusal, TooLarge
from accounts.links import page_url
from accounts.models import Team
from accounts.rules import Perm

SECTIONS = ("", "Memory", "Incidents", "Agents", "Team")


@dataclass(frozen=True)
class Nav:
    """A page's entry in the sidebar. `icon` names a Material Symbol."""

    section: str
    label: str
    icon: str
    order: int = 50


PAGES: list[type["Page"]] = []
_P = TypeVar("_P", bound=type["Page"])


def register(route: str, name: str, nav: Nav | None = None) -> Callable[[_P], _P]:
    """Serve a page at /admin/teams/TEAM/ROUTE. Link to it with `page_url(team, name, ...)`."""

    def add(page: _P) -> _P:
        page.route, page.name, page.nav = route, name, nav
        PAGES.append(page)
        return page

    return add


def teams_of(user: Any) -> list[Team]:
    return list(Team.objects.filter(is_active=True, memberships__user=user))


class Page(TemplateView):
    """Handlers get `self.actor`, and find the route's arguments in `self.kwargs`."""

    route: ClassVar[str]
    name: ClassVar[str]
    nav: ClassVar[Nav | None]

    title = ""
    permission: Perm | None = Perm.READ  # To see the page at all; None lets in every member.
    write_permission: Perm | None = None  # To use a page that only changes things.
    parent = ""  # The sidebar page that this one is under.
    actor: Actor

    @classmethod
    def is_open_to(cls, actor: Actor) -> bool:
        return cls.permission is None or actor.can(cls.permission)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        slug = self.kwargs.pop("team")
        self.teams = teams_of(request.user)
        team = next((team for team in self.teams if team.slug == slug), None)
        if team is None or "%00" in request.get_full_path():
            raise Http404
        self.actor = Actor.person(team, request.user)  # type: ignore[arg-type]
        try:
            if not self.is_open_to(self.actor):
                raise NotFound
            self.load()
            if self.write_permission:
                self.actor.require(self.write_permission)
            return super().dispatch(request, *args, **self.kwargs)
        except Refusal as refusal:
            return self.refuse(refusal)

    def load(self) -> None:
        """Look up what the page is about, through `visible_to`."""

    def refuse(self, refusal: Refusal) -> HttpResponse:
        if self.request.method == "POST" and not isinstance(refusal, NotFound | Forbidden):
            messages.error(self.request, refusal.detail)
            return self.go_back()
        context = self.frame() | {
            "title": HTTPStatus(refusal.status).phrase,
            "refusal": refusal,
            "crumbs": [],
        }
        return TemplateResponse(self.request, "opslore/refused.html", context, status=refusal.status)

    def url(self, name: str, *args: object) -> str:
        return page_url(self.actor.team, name, *args)

    def go_back(self, default: str = "") -> HttpResponse:
        """Redirect to the form's `next` field, else `default`, else the page that it was on."""
        for target in (self.request.POST.get("next"), default, self.request.headers.get("Referer")):
            if target and url_has_allowed_host_and_scheme(target, {self.request.get_host()}):
                return redirect(target)
        return redirect(self.url(self.parent or "home"))

    def done(self, message: str, url: str = "") -> HttpResponse:
        messages.success(self.request, message)
        return self.go_back(url)

    def get_title(self) -> str:
        return self.title

    def get_crumbs(self) -> list[tuple[str, str]]:
        """The label and address of each page above this one."""
        return [
            (page.nav.label, self.url(page.name)) for page in PAGES if page.nav and page.name == self.parent
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        own = {"title": self.get_title(), "crumbs": self.get_crumbs()}
        return super().get_context_data(**self.frame() | own | kwargs)

    def frame(self) -> dict[str, Any]:
        """What the sidebar and the header need."""
        links = [
            {"nav": page.nav, "url": self.url(page.name), "current": page.name in (self.name, self.parent)}
            for _, _, page in sorted(
                ((SECTIONS.index(p.nav.section), p.nav.order, p) for p in PAGES if p.nav),
                key=lambda row: row[:2],
            )
            if page.is_open_to(self.actor)
        ]
        return {
            "actor": self.actor,
            "team": self.actor.team,
            "teams": self.teams,
            "sidebar": links,
            "can": {permission.name.lower(): self.actor.can(permission) for permission in Perm},
        }


class ListPage(Page):
    """Templates extend opslore/list.html, and get `rows`, `page` and `filter`."""

    filterset_class: type[FilterSet] | None = None
    page_size = 50

    def get_queryset(self) -> QuerySet[Any]:
        raise NotImplementedError

    def get_rows(self, rows: list[Any]) -> list[Any]:
        """Add to one page of rows whatever takes another query."""
        return rows

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        queryset, filterset = self.get_queryset(), None
        if self.filterset_class:
            filterset = self.filterset_class(self.request.GET, queryset, request=self.request)
            queryset = filterset.qs if filterset.is_valid() else queryset.none()
        is_filtered = bool(filterset and filterset.form.has_changed())
        paginator, number = Paginator(queryset, self.page_size), self.request.GET.get("page", "")
        most = None
        if is_filtered:
            # Counting every match of a common word would take far longer than showing a page of them.
            most = (int(number) + 9 if re.fullmatch(r"[0-9]{1,9}", number) else 10) * self.page_size
            paginator.count = queryset.order_by()[: most + 1].count()
        page = paginator.get_page(number)
        return super().get_context_data(
            page=page,
            more_than=most if most and paginator.count > most else None,
            rows=self.get_rows(list(page)),
            filter=filterset,
            is_filtered=is_filtered,
            **kwargs,
        )


class FormPage(FormMixin[Any], Page):
    """A form whose `submit` calls an action. A refusal shows on the form, which keeps what was typed."""

    template_name = "opslore/form.html"
    submit_label = "Save"
    intro = ""

    def submit(self, form: Any) -> HttpResponse:
        raise NotImplementedError

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if form.is_valid():
            try:
                return self.submit(form)
            except (Invalid, Conflict, TooLarge) as refusal:
                show_on_form(form, refusal)
        return self.form_invalid(form)


def show_on_form(form: BaseForm, refusal: Refusal) -> None:
    if refusal.fields and refusal.fields.keys() <= form.fields.keys():
        for name, problems in refusal.fields.items():
            form.add_error(name, problems)
    else:
        form.add_error(None, refusal.detail)


class ActionPage(Page):
    """The target of a button: define `post`, and end with `self.done(...)`."""

    http_method_names = ["post"]
