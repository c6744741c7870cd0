from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from accounts.admin import ActionPage, FormPage, Nav, Page, register
from accounts.errors import Invalid, NotFound
from accounts.rules import Perm
from investigations.connectors import actions
from investigations.connectors.forms import ConnectorForm
from investigations.connectors.kinds import KINDS
from investigations.connectors.models import Connector, Deploy, McpTool


@register("connectors/", "connectors", Nav("Team", "Connectors", "cable", 10))
class Connectors(Page):
    title = "Connectors"
    template_name = "connectors/list.html"
    permission = Perm.CONNECT

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            connectors=Connector.objects.visible_to(self.actor),
            kinds=[(name, service.title, service.purpose) for name, service in KINDS.items()],
            last_deploy=Deploy.objects.visible_to(self.actor).order_by("happened_at").last(),
            **kwargs,
        )


@method_decorator(sensitive_post_parameters(), name="dispatch")
class ConnectorFormPage(FormPage):
    template_name = "connectors/form.html"
    form_class = ConnectorForm
    permission = Perm.CONNECT
    parent = "connectors"
    submit_label = "Save and test"
    connector: Connector | None = None
    kind: str

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"service": KINDS[self.kind], "connector": self.connector}

    def submit(self, form: ConnectorForm) -> HttpResponse:
        values = dict(form.cleaned_data)
        name, address, forget = (
            values.pop("name"),
            values.pop("address"),
            values.pop("forget_credentials", False),
        )
        if self.connector:
            saved = actions.change_connector(
                self.actor, self.connector, name, address, values, forget_credentials=forget
            )
        else:
            saved = actions.add_connector(self.actor, self.kind, name, address, values)
        actions.check_connector(self.actor, saved)
        return redirect(self.url("connector", saved.pk))


@register("connectors/new/", "connector_new")
class NewConnector(ConnectorFormPage):
    def load(self) -> None:
        self.kind = self.request.GET.get("kind", "prometheus")
        if self.kind not in KINDS:
            raise NotFound
        self.title, self.intro = f"Connect {KINDS[self.kind].title}", f"{KINDS[self.kind].purpose}."


@register("connectors/<uuid:pk>/", "connector")
class OneConnector(ConnectorFormPage):
    model = Connector
    connector: Connector

    def load(self) -> None:
        self.connector = Connector.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])
        self.kind, self.title, self.intro = (
            self.connector.kind,
            self.connector.name,
            f"{self.connector.purpose}.",
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        tools = self.connector.tools.all()
        return super().get_context_data(
            connector=self.connector, tools=tools, uses=McpTool.Use.choices, **kwargs
        )


@register("connectors/<uuid:pk>/act/", "connector_action")
class ConnectorAction(ActionPage):
    model = Connector
    permission = Perm.CONNECT
    parent = "connectors"

    def load(self) -> None:
        self.connector = Connector.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        connector, here = self.connector, self.url("connector", self.connector.pk)
        match request.POST.get("action"):
            case "test":
                passed = actions.check_connector(self.actor, connector).test_passed
                level, verb = (messages.SUCCESS, "passed") if passed else (messages.ERROR, "failed")
                messages.add_message(request, level, f"{connector} {verb} its test.")
                return self.go_back(here)
            case "enable" | "disable" as action:
                actions.set_enabled(self.actor, connector, enabled=action == "enable")
                return self.done(f"{connector} is {action}d.", here)
            case "tools":
                uses = {key[5:]: str(use) for key, use in request.POST.items() if key.startswith("tool:")}
                actions.allow_tools(self.actor, connector, uses)
                return self.done("The allowed tools are saved.", here)
            case "remove":
                actions.remove_connector(self.actor, connector)
                return self.done(f"{connector} is removed.", self.url("connectors"))
        raise Invalid("Choose an action.")
