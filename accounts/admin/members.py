from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse

from accounts.actions.members import remove_member, set_member
from accounts.actions.passwords import invite, issue_password_link, withdraw_invitation
from accounts.admin.base import TeamAdmin, TeamForm
from accounts.admin.buttons import button
from accounts.admin.guards import show_secret
from accounts.admin.lists import column
from accounts.admin.pages import Nav, TeamRequest, done
from accounts.links import page_url
from accounts.models import Invitation, Membership, User
from accounts.rules import Perm, Role

_ROLES = {
    Role.MEMBER: "Member: reads notes, starts investigations and flags notes",
    Role.AUDITOR: "Auditor: reads notes and the audit log",
    Role.ADMIN: "Admin: also edits and activates notes, and manages connectors",
    Role.OWNER: "Owner: also manages members, tokens and switches",
}
_TABS = {"members": "Members", "invitations": "Invited"}
_REMOVING = (
    "This revokes their tokens and erases their personal memory here. Their name stays on what they did."
)


class MembershipForm(TeamForm):
    role = forms.ChoiceField(choices=_ROLES, widget=forms.RadioSelect, initial=Role.MEMBER)
    has_seat = forms.BooleanField(
        label="Has a seat",
        required=False,
        initial=True,
        help_text="Without one, no role sees the team's content.",
    )


class InviteForm(MembershipForm):
    intro = "You get a link to pass on. They join by opening it."
    username = forms.CharField(label="User name", max_length=150, validators=[User.username_validator])
    email = forms.EmailField(
        label="E-mail address", required=False, help_text="Needed only for single sign-on."
    )
    field_order = ["username", "email"]


def _show_link(request: TeamRequest, username: str, link: str, does: str) -> HttpResponse:
    explanation = f"Send this to {username}. {does} It works once, and lasts three days."
    return show_secret(request, f"Link for {username}", link, explanation)


@admin.register(Membership)
class MemberAdmin(TeamAdmin):
    nav = Nav("Team", "Members", "group", 30)
    path, paths, tabs = "members/", {"add": "invite/"}, _TABS
    pages = {"list": "members", "add": "member_invite", "change": "member"}
    permission = write_permission = Perm.MANAGE
    intro = "A role says what someone may do, and a seat lets them see the team's content."
    list_display = [
        column("Member", "user", below="user.email", ordering="user__username"),
        "role",
        column("Seat", "accounts/seat.html", ordering="has_seat"),
        column("Last signed in", "user.last_login", ordering="user__last_login"),
    ]
    list_filter = ["role"]
    search_fields = ["user__username", "user__email"]
    ordering = ["user__username"]
    form, fields, takes_reason = MembershipForm, ["role", "has_seat"], True
    add_form, add_label = InviteForm, "Invite a member"

    def get_queryset(self, request: TeamRequest) -> QuerySet[Membership]:
        waiting = Invitation.objects.visible_to(request.actor).waiting().filter(user=OuterRef("user"))
        return request.actor.team.memberships.select_related("user").annotate(is_invited=Exists(waiting))

    def save_model(self, request: TeamRequest, obj: Membership, form: Any, change: bool) -> HttpResponse:
        if not change:
            link = invite(request.actor, **form.cleaned_data)
            return _show_link(request, form.cleaned_data["username"], link, "It lets them join the team.")
        set_member(request.actor, obj.user, **form.cleaned_data)
        return done(
            request, f"Saved {obj}.", page_url(obj.team, "home" if obj.user == request.user else "members")
        )

    @button("Make a password link", "member_password_link", on="form")
    def password_link(self, request: TeamRequest, row: Membership) -> HttpResponse:
        does = "It lets them choose a password, and using it erases their personal memory."
        return _show_link(request, str(row), issue_password_link(request.actor, row.user), does)

    @button("Remove from the team", "member_remove", on="form", confirm=_REMOVING)
    def remove(self, request: TeamRequest, row: Membership) -> HttpResponse:
        tokens, url = remove_member(request.actor, row.user).agent_tokens, self.list_url(request)
        if tokens:
            messages.warning(
                request, f"{row} made these agent tokens, which still work: {', '.join(map(str, tokens))}."
            )
        return done(
            request,
            f"Removed {row} and revoked their tokens.",
            "/admin/" if row.user == request.user else url,
        )


@admin.register(Invitation)
class InvitationAdmin(TeamAdmin):
    title, parent, tabs = "Members", "members", _TABS
    path, pages = "members/invited/", {"list": "invitations"}
    permission = write_permission = Perm.MANAGE
    intro = "Each joins by opening their link."
    empty = "No invitation is waiting."
    links = [("Invite a member", "member_invite", "add")]
    list_display = [column("Invited", "user"), "role", column("Expires", "expires_at")]
    list_select_related = ["user"]

    def get_queryset(self, request: TeamRequest) -> QuerySet[Invitation]:
        return Invitation.objects.visible_to(request.actor).waiting()

    @button("Withdraw", "invitation_withdraw", on="row", style="danger", reason=True)
    def withdraw(self, request: TeamRequest, row: Invitation) -> str:
        withdraw_invitation(request.actor, row.pk)
        return f"Withdrew the invitation of {row.user}."
