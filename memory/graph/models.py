from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower

from accounts.links import page_url
from accounts.models import TeamOwned

NAME_LIMIT = 200


class Origin(models.TextChoices):
    MANUAL = "manual"
    BACKSTAGE = "backstage"
    TRACES = "traces"


class Node(TeamOwned):
    class Kind(models.TextChoices):
        SERVICE = "service"
        RESOURCE = "resource"

    name = models.CharField(max_length=NAME_LIMIT)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SERVICE)
    description = models.TextField(blank=True)
    owner = models.CharField(max_length=NAME_LIMIT, blank=True)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.MANUAL)

    class Meta:
        constraints = [models.UniqueConstraint(F("team"), Lower("name"), name="one_node_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url(self.team, "graph_node", self.pk)


class Alias(TeamOwned):
    """Another name of a node. Several nodes may share one, which makes it ambiguous."""

    node = models.ForeignKey(Node, on_delete=models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=NAME_LIMIT)

    class Meta:
        ordering = ["name"]


class Dependency(TeamOwned):
    caller = models.ForeignKey(Node, on_delete=models.CASCADE, related_name="calls")
    callee = models.ForeignKey(Node, on_delete=models.CASCADE, related_name="called_by")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.MANUAL)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["caller", "callee"], name="depends_once"),
            models.CheckConstraint(condition=~Q(caller=F("callee")), name="not_on_itself"),
        ]


class FormerName(TeamOwned):
    """A name that was changed or, with no node, removed. Notes may still use it."""

    name = models.CharField(max_length=NAME_LIMIT)
    node = models.ForeignKey(Node, on_delete=models.SET_NULL, null=True, related_name="+")
