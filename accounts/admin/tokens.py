from datetime import timedelta
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts.actions.agents import hire_agent
from accounts.actions.tokens import create_token, revoke_token
from accounts.actors import Actor
from accounts.admin.members import show_secret
from accounts.admin.pages import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.errors import Invalid
from accounts.models import Agent, Project, Token, User
from accounts.models.agents import DEFAULT_PROJECT
from accounts.rules import Perm, Scope

_SCOPES = {
    Scope.READ: "read: fetch and recall notes",
    Scope.REPORT: "report: send incidents, alerts and findings",
    Scope.REVIEW: "review: edit and activate notes (Owners and Admins)",
    Scope.PERSONAL: "personal: your own personal memory",
}


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=100, required=False, help_text="What it is for, so that you know it later."
    )
    user = forms.ModelChoiceField(
        User.objects.none(), label="For a person", required=False, empty_label="Nobody"
    )
    agent = forms.CharField(
        label="Or for an agent", max_length=100, required=False, help_text="A new name makes a new agent."
    )
    project = forms.ChoiceField(label="The agent's project", initial=DEFAULT_PROJECT)
    scopes = forms.MultipleChoiceField(
        choices=_SCOPES, widget=forms.CheckboxSelectMultiple, initial=[Scope.READ]
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices={30: "In 30 days", 90: "In 90 days", 365: "In a year", 0: "Never"},
        coerce=int,
        initial=365,
    )

    def __init__(self, *, actor: Actor, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        fields: dict[str, Any] = self.fields
        if actor.can(Perm.MANAGE):
            fields["user"].queryset = User.objects.filter(memberships__team=actor.team).order_by("username")
            fields["project"].choices = Project.objects.filter(team=actor.team).values_list("slug", "slug")
        else:
            for name in ("user", "agent", "project", "scopes"):
                del fields[name]


class TokenPage(Page):
    @classmethod
    def is_open_to(cls, actor: Actor) -> bool:
        return actor.can(Perm.MANAGE) or actor.can(Perm.PERSONAL)


@register("tokens/", "tokens", Nav("Team", "Tokens", "key", 40))
class Tokens(TokenPage, ListPage):
    template_name = "accounts/tokens.html"
    title = "Tokens"

    def get_queryset(self) -> QuerySet[Token]:
        tokens = Token.objects.visible_to(self.actor).select_related("user", "agent", "created_by")
        return tokens.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")


@register("tokens/new/", "token_add")
class NewToken(TokenPage, FormPage):
    title = "New token"
    submit_label = "Make the token"
    parent = "tokens"
    form_class = TokenForm

    @property
    def intro(self) -> str:  # type: ignore[override]
        if self.actor.can(Perm.MANAGE):
            return "A token can never do more than its holder's role allows at that moment."
        return "This token opens your own personal memory. For any other kind, ask an Owner."

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"actor": self.actor}

    @transaction.atomic
    def submit(self, form: TokenForm) -> HttpResponse:
        data = form.cleaned_data
        token, secret = create_token(
            self.actor,
            self.holder(data),
            data.get("scopes", [Scope.PERSONAL]),
            name=data["name"],
            expires_at=timezone.now() + timedelta(days=data["days"]) if data["days"] else None,
        )
        explanation = "Copy it now: only its hash is stored. Send it as “Authorization: Bearer TOKEN”."
        return show_secret(self, f"Token for {token.holder}", secret, explanation)

    def holder(self, data: dict[str, Any]) -> User | Agent:
        user = data.get("user", self.actor.user)
        if bool(user) == bool(data.get("agent")):
            raise Invalid("Choose a person or name an agent, but not both.")
        return user or hire_agent(self.actor, data["agent"], data["project"])


@register("tokens/<uuid:pk>/revoke/", "token_revoke")
class Revoke(TokenPage, ActionPage):
    model = Token
    parent = "tokens"

    def post(self, request: HttpRequest, pk: str) -> HttpResponse:
        return self.done(f"Revoked {revoke_token(self.actor, pk)}.", self.url("tokens"))
