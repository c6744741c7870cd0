from typing import ClassVar, Self

from django.db import models

from accounts.actors import Actor
from accounts.models import TeamOwned, TeamQuerySet
from memory.incidents.models import KEY_LIMIT, AboutSubject, AboutSubjectQuerySet, is_readable_by


class Run(AboutSubject):
    """One piece of work by any agent or person: what recalls, observations and findings hang on.

    Its key is its caller's own, so two callers may use the same one. Its subject may be unknown until its
    findings arrive. Opslore's own runs have the investigator as `agent`, and as `user` whoever started them.
    """

    key = models.CharField(max_length=KEY_LIMIT)
    agent = models.ForeignKey("accounts.Agent", on_delete=models.PROTECT, null=True, related_name="runs")
    user = models.ForeignKey("accounts.User", on_delete=models.PROTECT, null=True, related_name="+")
    is_void = models.BooleanField(
        default=False, help_text="Rated wrong, so its grades and reviews do not count."
    )

    objects: ClassVar = AboutSubjectQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "key", "agent", "user"], nulls_distinct=False, name="one_run_a_key"
            )
        ]

    def __str__(self) -> str:
        return self.key


class ObservationQuerySet(TeamQuerySet["Observation"]):
    def visible_to(self, actor: Actor) -> Self:
        return super().visible_to(actor).filter(is_readable_by(actor, "run__incident", "run__alert"))


class Observation(TeamOwned):
    """The stored result of one tool call: the only thing that counts as evidence."""

    run = models.ForeignKey(Run, on_delete=models.PROTECT, related_name="observations")
    key = models.CharField(max_length=KEY_LIMIT, editable=False)
    source = models.TextField()
    is_runtime = models.BooleanField(default=False)
    tool = models.TextField(blank=True)
    query = models.JSONField(default=dict, blank=True)
    text = models.TextField()
    result = models.JSONField(null=True, blank=True, help_text="Dropped after a time if nothing cites it.")

    objects: ClassVar = ObservationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_observation_a_key")]

    def __str__(self) -> str:
        return self.key
