from typing import Any

from django import forms
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, register
from accounts.errors import NotFound
from accounts.rules import Perm
from investigations.assistant import actions
from investigations.assistant.gateways.platforms import PLATFORMS
from investigations.assistant.models import Gateway, Platform


@register("gateways/", "gateways", Nav("Team", "Chat gateways", "forum", 25))
class Gateways(ListPage):
    title = "Chat gateways"
    template_name = "assistant/gateways.html"
    permission = Perm.CONNECT

    def get_queryset(self) -> QuerySet[Gateway]:
        return Gateway.objects.visible_to(self.actor)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        remembers = settings.MEMORY_GATEWAY_ENABLED and not settings.MEMORY_DISABLED
        return super().get_context_data(platforms=Platform.choices, remembers=remembers, **kwargs)


class GatewayForm(forms.Form):
    name = forms.CharField(max_length=100)

    def __init__(self, *, platform: str, is_new: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for option in PLATFORMS[platform].OPTIONS:
            kept = option.secret and not is_new
            self.fields[option.name] = forms.CharField(
                label=option.label,
                required=not kept,
                help_text="Stored, and never shown. Leave it empty to keep it." if kept else option.expected,
                widget=forms.PasswordInput({"autocomplete": "new-password"})
                if option.secret
                else forms.TextInput,
            )
        self.fields["enabled"] = forms.BooleanField(required=False, initial=True)


@register("gateways/new/", "gateway_new")
class NewGateway(FormPage):
    template_name = "assistant/gateway.html"
    form_class = GatewayForm
    permission = Perm.CONNECT
    parent = "gateways"
    gateway: Gateway | None = None

    def load(self) -> None:
        self.platform = self.request.GET.get("platform", "slack")
        if self.platform not in PLATFORMS:
            raise NotFound

    def get_title(self) -> str:
        return self.gateway.name if self.gateway else f"Add a {Platform(self.platform).label} gateway"

    def get_initial(self) -> dict[str, Any]:
        if self.gateway is None:
            return {"name": Platform(self.platform).label}
        return {"name": self.gateway.name, "enabled": self.gateway.enabled, **self.gateway.options}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"platform": self.platform, "is_new": self.gateway is None}

    def submit(self, form: GatewayForm) -> HttpResponse:
        data, pk = form.cleaned_data, self.gateway.pk if self.gateway else None
        gateway = actions.save_gateway(
            self.actor, self.platform, data["name"], data, enabled=data["enabled"], pk=pk
        )
        return self.done("Saved.", gateway.get_absolute_url())


@register("gateways/<uuid:pk>/", "gateway")
class EditGateway(NewGateway):
    model = Gateway

    def load(self) -> None:
        self.gateway = Gateway.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])
        self.platform = self.gateway.platform


@register("gateways/<uuid:pk>/remove/", "gateway_remove")
class RemoveGateway(ActionPage):
    permission = Perm.CONNECT
    parent = "gateways"
    model = Gateway

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        actions.remove_gateway(self.actor, self.kwargs["pk"])
        return self.done("Removed.", self.url("gateways"))
