import json
from typing import TYPE_CHECKING, ClassVar, Self

from django.db import models
from django.utils import timezone

from accounts.links import page_url
from accounts.models import TeamOwned, TeamQuerySet
from accounts.rules import Perm
from investigations.connectors.credentials import decrypt
from investigations.connectors.kinds import KINDS
from investigations.connectors.live.base import Live
from investigations.connectors.live.mcp_server import McpServer
from investigations.connectors.tools.sources import OpaqueTool

if TYPE_CHECKING:
    from accounts.actors import Actor


class ConnectorQuerySet(TeamQuerySet["Connector"]):
    def visible_to(self, actor: "Actor") -> Self:
        # An Owner manages connectors even without a seat.
        return self.filter(team=actor.team) if actor.has_seat or actor.can(Perm.CONNECT) else self.none()


def _kinds() -> list[tuple[str, str]]:
    return [(name, kind.title) for name, kind in KINDS.items()]


class Connector(TeamOwned):
    name = models.CharField(max_length=60)
    kind = models.CharField(max_length=20, choices=_kinds)
    address = models.CharField(max_length=500)
    options = models.JSONField(default=dict, blank=True)
    # The secret settings, as encrypted JSON.
    credentials = models.TextField(blank=True, editable=False)
    is_enabled = models.BooleanField(default=True)

    tested_at = models.DateTimeField(null=True, blank=True)
    test_passed = models.BooleanField(default=False)
    test_result = models.TextField(blank=True)

    objects: ClassVar = ConnectorQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_connector_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url(self.team, "connector", self.pk)

    @property
    def service(self) -> type[Live]:
        return KINDS[self.kind]

    @property
    def purpose(self) -> str:
        return self.service.purpose

    def secrets(self) -> dict[str, str]:
        return json.loads(decrypt(self.credentials)) if self.credentials else {}

    def open(self) -> Live:
        """Makes no request. Raises `credentials.Unreadable` if the encryption key has changed."""
        live = self.service(self.address, self.options | self.secrets())
        if isinstance(live, McpServer):
            live.allowed = [
                OpaqueTool(tool.name, tool.description, tool.schema, tool.use == McpTool.Use.RUNTIME)
                for tool in self.tools.exclude(use=McpTool.Use.BLOCKED)
            ]
        return live


class McpTool(TeamOwned):
    """A tool that an MCP server offers, described as it was when an Admin last saw it."""

    class Use(models.TextChoices):
        BLOCKED = "blocked", "Not allowed"
        CONTEXT = "context", "Allowed, as context"
        RUNTIME = "runtime", "Allowed, as a runtime source"

    connector = models.ForeignKey(Connector, on_delete=models.CASCADE, related_name="tools")
    name = models.CharField(max_length=200, editable=False)
    description = models.TextField(blank=True)
    schema = models.JSONField(default=dict)
    use = models.CharField(max_length=10, choices=Use, default=Use.BLOCKED)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["connector", "name"], name="one_tool_a_name")]


class Deploy(TeamOwned):
    """A change that a release pipeline reported through the deploy webhook."""

    happened_at = models.DateTimeField(default=timezone.now)
    service = models.TextField()
    kind = models.TextField()
    ref = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    environment = models.TextField(blank=True)
    url = models.TextField(blank=True)
    # Of the report, so that one sent twice is stored once.
    digest = models.CharField(max_length=64, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "digest"], name="one_deploy_a_report")]
        indexes = [models.Index(fields=["team", "happened_at"])]
