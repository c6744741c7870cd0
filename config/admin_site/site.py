from typing import Any

from csp.decorators import csp_update
from django.contrib.admin import ModelAdmin
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy
from unfold.sites import UnfoldAdminSite


class _PasswordChange(SuccessMessageMixin[Any], auth_views.PasswordChangeView):
    template_name = "accounts/password_change.html"
    success_url = reverse_lazy("admin:index")
    success_message = "Your password has been changed."

    def form_valid(self, form: Any) -> HttpResponse:
        from accounts.actions.passwords import record_in_each_team

        response = super().form_valid(form)
        record_in_each_team("member.password_set", form.user)
        return response


class OpsloreAdminSite(UnfoldAdminSite):
    """Each team's pages, and for superusers the list of teams and users."""

    login_form = AuthenticationForm
    login_template = "accounts/sign_in.html"

    def has_permission(self, request: HttpRequest) -> bool:
        """Anyone may sign in. What they then see depends on their seats, never on `is_staff`."""
        return request.user.is_active

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        # Unfold's own pages, which list only teams and users, run Alpine.js.
        if isinstance(getattr(view, "__self__", None), ModelAdmin):
            view = csp_update({"script-src": ["'self'", "'unsafe-eval'"]})(view)
        return super().admin_view(view, cacheable)

    def get_urls(self) -> list[Any]:
        # The site is made while apps load, before any model may be imported.
        from accounts.admin.pages import PAGES
        from config.admin_site import home  # noqa: F401

        pages = [
            path(f"teams/<slug:team>/{page.route}", self.admin_view(page.as_view()), name=page.name)
            for page in PAGES
        ]
        # Unfold's search caches results past a lost seat, and these views of Django's ignore teams.
        unwanted = {"search", "autocomplete", "view_on_site", "password_change_done"}
        return pages + [url for url in super().get_urls() if getattr(url, "name", None) not in unwanted]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        from accounts.admin.pages import teams_of
        from accounts.links import page_url

        if teams := teams_of(request.user):
            return redirect(page_url(teams[0], "home"))
        if request.user.is_superuser:
            return redirect("admin:accounts_team_changelist")
        return render(request, "accounts/no_team.html", {"title": "No team yet"})

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return _PasswordChange.as_view()(request)  # type: ignore[return-value]
