from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from accounts.actors import Actor
from accounts.links import page_url
from accounts.models import Attributed, TeamOwned, TeamQuerySet
from memory.incidents.models import is_public, is_readable_by
from memory.runs.models import Run


def _no_run_fails(test: Q, task: str) -> Q:
    runs = Run.objects.filter(submissions__task=OuterRef(task))
    return Q(~Exists(runs.exclude(test))) if test else Q()


def is_public_task(task: str) -> Q:
    """A filter: none of the work on the task at this path was about what is now private."""
    return _no_run_fails(is_public(), task)


class TaskQuerySet(TeamQuerySet["Task"]):
    def visible_to(self, actor: Actor) -> Self:
        tasks = super().visible_to(actor).filter(_no_run_fails(is_readable_by(actor), "pk"))
        return tasks.filter(agent=actor.agent) if actor.is_agent else tasks


class Task(TeamOwned):
    """What an agent was to do. It gains a submission each time that the agent hands it in."""

    class State(models.TextChoices):
        SUBMITTED = "submitted", "Handed in"
        SENT_BACK = "sent_back", "Sent back"
        ACCEPTED = "accepted", "Accepted"

    project = models.ForeignKey("accounts.Project", on_delete=models.PROTECT, related_name="+")
    agent = models.ForeignKey("accounts.Agent", on_delete=models.PROTECT, related_name="+")
    title = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.SUBMITTED)
    updated_at = models.DateTimeField(default=timezone.now)
    accepted_by = models.ForeignKey("accounts.User", on_delete=models.PROTECT, null=True, related_name="+")

    objects: ClassVar = TaskQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["team", "state", "-updated_at"], name="tasks_by_state")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return page_url(self.team, "task", self.pk)

    @property
    def tone(self) -> str:
        return {"submitted": "blue", "sent_back": "amber", "accepted": "green"}[self.state]

    def is_private(self) -> bool:
        return not Task.objects.filter(is_public_task("pk"), pk=self.pk).exists()


class Submission(TeamOwned):
    task = models.ForeignKey(Task, on_delete=models.PROTECT, related_name="submissions")
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, on_delete=models.PROTECT, null=True, related_name="submissions")
    work = models.TextField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_submission_a_number")]


class Feedback(Attributed, TeamOwned):
    """Why a supervisor sent a submission back."""

    submission = models.OneToOneField(Submission, on_delete=models.PROTECT, related_name="feedback")
    text = models.TextField()

    class Meta:
        verbose_name_plural = "feedback"
