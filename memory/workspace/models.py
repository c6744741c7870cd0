from typing import ClassVar, Self

from django.conf import settings
from django.db import models

from accounts.actors import Actor
from accounts.models import TeamOwned, TeamQuerySet
from memory.folders.names import MAX_NAME
from memory.folders.records import MAX_LINE, WORKSPACE_TYPES, Record

SLACK = "slack"


class Integration(TeamOwned):
    """Something connected, as it was reported here, and when it is next scanned."""

    key = models.CharField(max_length=100, editable=False)
    kind = models.CharField(max_length=50, editable=False)
    name = models.TextField()
    facts = models.JSONField(default=dict)
    # The Slack workspace that was scanned. Only its full members are told what the scan found.
    workspace = models.CharField(max_length=100, blank=True, editable=False)
    scanned_at = models.DateTimeField(null=True)
    next_scan_at = models.DateTimeField()
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["team", "key"], name="one_integration_a_key")]


class EntryQuerySet(TeamQuerySet["Entry"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.none() if settings.KNOWLEDGE_DISABLED else super().visible_to(actor)

    def for_slack_member(self, team_id: object, workspace: str) -> Self:
        """What a full member of the scanned workspace is told without a seat: what Slack shows them."""
        scanned = self.filter(team=team_id, integration__kind=SLACK, integration__workspace=workspace)
        return self.none() if settings.KNOWLEDGE_DISABLED else scanned


class Entry(TeamOwned):
    # None for an imported entry, until a scan takes its name over.
    integration = models.ForeignKey(Integration, null=True, on_delete=models.CASCADE, related_name="entries")
    name = models.SlugField(max_length=MAX_NAME, db_index=False)
    type = models.CharField(max_length=20, choices=[(type_, type_.capitalize()) for type_ in WORKSPACE_TYPES])
    description = models.CharField(max_length=MAX_LINE)
    body = models.TextField()
    source = models.CharField(max_length=10, blank=True, editable=False)
    evidence = models.CharField(max_length=MAX_LINE, blank=True)
    verified = models.BooleanField(null=True)
    extra = models.JSONField(default=dict)
    updated_at = models.DateTimeField()

    objects: ClassVar = EntryQuerySet.as_manager()

    class Meta:
        ordering = ["-type", "name"]
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_entry_a_name")]

    @property
    def record(self) -> Record:
        provenance = self.source, self.evidence, self.verified, self.extra
        return Record(
            self.name, self.type, self.description, self.body, self.created_at, self.updated_at, *provenance
        )
