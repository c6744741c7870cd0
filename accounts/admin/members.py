from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts.actions.members import remove_member, set_member
from accounts.actions.passwords import invite, issue_password_link
from accounts.admin.pages import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.errors import NotFound
from accounts.models import Membership, User
from accounts.rules import Perm, Role

_ROLES = {
    Role.MEMBER: "Member: reads notes, starts investigations and flags notes",
    Role.AUDITOR: "Auditor: reads notes and the audit log",
    Role.ADMIN: "Admin: also edits and activates notes, and manages connectors",
    Role.OWNER: "Owner: also manages members, tokens and switches",
}


class MembershipForm(forms.Form):
    role = forms.ChoiceField(choices=_ROLES, widget=forms.RadioSelect, initial=Role.MEMBER)
    has_seat = forms.BooleanField(
        label="Has a seat",
        required=False,
        initial=True,
        help_text="Without one, no role sees the team's content.",
    )


class InviteForm(MembershipForm):
    username = forms.CharField(label="User name", max_length=150, validators=[User.username_validator])
    email = forms.EmailField(
        label="E-mail address", required=False, help_text="Needed only for single sign-on."
    )
    field_order = ["username", "email"]


def show_secret(page: Page, title: str, secret: str, explanation: str) -> HttpResponse:
    """Answers the POST itself, so that the secret is never stored on its way to the next page."""
    context = page.get_context_data(title=title, secret=secret, explanation=explanation)
    return TemplateResponse(page.request, "accounts/secret.html", context)


def _show_link(page: Page, username: str, link: str) -> HttpResponse:
    explanation = (
        f"Send this to {username}. It lets them choose a password, works once, and lasts three days."
    )
    return show_secret(page, f"Link for {username}", link, explanation)


@register("members/", "members", Nav("Team", "Members", "group", 30))
class Members(ListPage):
    template_name = "accounts/members.html"
    title = "Members"
    permission = Perm.MANAGE

    def get_queryset(self) -> QuerySet[Membership]:
        return self.actor.team.memberships.select_related("user").order_by("user__username")


@register("members/invite/", "member_invite")
class Invite(FormPage):
    title = "Invite a member"
    submit_label = "Invite"
    intro = "Someone new gets a link to choose a password. Someone who has an account is added at once."
    permission = Perm.MANAGE
    parent = "members"
    form_class = InviteForm

    def submit(self, form: InviteForm) -> HttpResponse:
        username = form.cleaned_data["username"]
        if link := invite(self.actor, **form.cleaned_data):
            return _show_link(self, username, link)
        return self.done(f"Added the existing account {username}.", self.url("members"))


class MemberPage(Page):
    model = Membership
    permission = Perm.MANAGE
    parent = "members"

    def load(self) -> None:
        membership = self.actor.team.memberships.filter(pk=self.kwargs["pk"]).first()
        if membership is None:
            raise NotFound
        self.membership = membership


@register("members/<uuid:pk>/", "member")
class Member(MemberPage, FormPage):
    template_name = "accounts/member.html"
    form_class = MembershipForm

    def get_title(self) -> str:
        return str(self.membership)

    def get_initial(self) -> dict[str, Any]:
        return {"role": self.membership.role, "has_seat": self.membership.has_seat}

    def submit(self, form: MembershipForm) -> HttpResponse:
        set_member(self.actor, self.membership.user, **form.cleaned_data)
        own = self.membership.user == self.actor.user
        return self.done(f"Saved {self.membership}.", self.url("home" if own else "members"))


@register("members/<uuid:pk>/password-link/", "member_password_link")
class PasswordLink(MemberPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return _show_link(self, str(self.membership), issue_password_link(self.actor, self.membership.user))


@register("members/<uuid:pk>/remove/", "member_remove")
class Remove(MemberPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        user = self.membership.user
        if tokens := remove_member(self.actor, user).agent_tokens:
            made = ", ".join(map(str, tokens))
            messages.warning(request, f"{user} made these agent tokens, which still work: {made}.")
        gone = user == self.actor.user
        return self.done(
            f"Removed {user} and revoked their tokens.", "/admin/" if gone else self.url("members")
        )
