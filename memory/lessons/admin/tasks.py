from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.errors import Invalid
from accounts.rules import Perm
from memory.lessons import actions
from memory.lessons.filters import TaskFilter
from memory.lessons.models import Lesson, Task
from memory.lessons.rules import FEEDBACK_LIMIT


class SeenForm(forms.Form):
    submission = forms.IntegerField(widget=forms.HiddenInput)


class SendBackForm(SeenForm):
    feedback = forms.CharField(
        max_length=FEEDBACK_LIMIT,
        widget=forms.Textarea({"rows": 5, "autofocus": True}),
        help_text="What was wrong, and what to do instead.",
    )
    teach = forms.BooleanField(required=False, help_text="Proposes a lesson, which you then review.")


@register("tasks/", "tasks", Nav("Agents", "Tasks", "assignment", 10))
class Tasks(ListPage):
    template_name = "lessons/tasks.html"
    title = "Tasks"
    filterset_class = TaskFilter

    def get_queryset(self) -> QuerySet[Task]:
        return Task.objects.visible_to(self.actor).select_related("agent", "project").order_by("-updated_at")


class AboutTask(Page):
    model = Task
    parent = "tasks"

    def load(self) -> None:
        self.task = Task.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])


@register("tasks/<uuid:pk>/", "task")
class TaskPage(AboutTask):
    template_name = "lessons/task.html"

    def get_title(self) -> str:
        return self.task.title

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        submissions = list(self.task.submissions.select_related("feedback__actor_user"))
        taught = {
            row.feedback_id: row for row in Lesson.objects.visible_to(self.actor).filter(task=self.task)
        }
        rounds = []
        for submission in submissions:
            feedback = getattr(submission, "feedback", None)
            rounds.append((submission, feedback, taught.get(feedback.pk) if feedback else None))
        return super().get_context_data(task=self.task, rounds=rounds, latest=submissions[-1])


@register("tasks/<uuid:pk>/send-back/", "task_send_back")
class SendBack(AboutTask, FormPage):
    title = submit_label = "Send back"
    form_class = SendBackForm
    write_permission = Perm.REVIEW

    @property
    def intro(self) -> str:  # type: ignore[override]
        if self.task.agent.is_builtin:
            return "The investigation runs again with your feedback. Name a service to have it tested first."
        return f"{self.task.agent} finds your feedback in its queue, and hands in a revision."

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [*super().get_crumbs(), (self.task.title, self.task.get_absolute_url())]

    def get_initial(self) -> dict[str, Any]:
        return {"submission": self.request.GET.get("submission") or self.task.submissions.count()}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        teach = form.fields["teach"]
        teach.label = f"Teach {self.task.agent} from this"
        if self.task.is_private():
            teach.disabled, teach.help_text = True, "Work about a private incident cannot teach."
        return form

    def submit(self, form: SendBackForm) -> HttpResponse:
        actions.send_back(self.actor, self.task.pk, **form.cleaned_data)
        taught = " A lesson waits for you under Review memory." if form.cleaned_data["teach"] else ""
        return self.done(f"Sent back to {self.task.agent}.{taught}", self.task.get_absolute_url())


@register("tasks/<uuid:pk>/accept/", "task_accept")
class Accept(AboutTask, ActionPage):
    write_permission = Perm.REVIEW

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not (form := SeenForm(request.POST)).is_valid():
            raise Invalid("Reload the page and try again.")
        actions.accept_task(self.actor, self.task.pk, **form.cleaned_data)
        return self.done("Accepted.")
