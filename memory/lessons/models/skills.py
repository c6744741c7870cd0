from typing import ClassVar, Self

import pgtrigger
from django.db import models

from accounts.actors import Actor
from accounts.links import page_url
from accounts.models import Agent, Attributed, Sealed, TeamOwned, TeamQuerySet
from memory.lessons.models.lessons import Lesson
from memory.lessons.models.tasks import is_public_task


class SkillQuerySet(TeamQuerySet["Skill"]):
    def visible_to(self, actor: Actor) -> Self:
        return super().visible_to(actor).shown()

    def shown(self) -> Self:
        """One promoted from a lesson is withheld whenever that lesson is."""
        return self.filter(is_public_task("lesson__task"))


class Skill(TeamOwned):
    """Named text that goes with an agent into every project."""

    name = models.CharField(max_length=100)
    lesson = models.ForeignKey(Lesson, on_delete=models.PROTECT, null=True, related_name="skills")
    agents = models.ManyToManyField(Agent, related_name="skills")

    objects: ClassVar = SkillQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url(self.team, "skill", self.pk)


class SkillVersion(Sealed, Attributed, TeamOwned):
    sealed_fields = ("team_id", "skill_id", "number", "text")

    skill = models.ForeignKey(Skill, on_delete=models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["skill", "number"], name="one_skill_version_a_number")]
        triggers = [pgtrigger.Protect(name="keep_skill_text", operation=pgtrigger.Update | pgtrigger.Delete)]
