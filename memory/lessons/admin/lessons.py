from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.models import Agent
from accounts.rules import Perm
from memory.incidents.models import is_public
from memory.lessons import actions, overlaps
from memory.lessons.filters import LessonFilter
from memory.lessons.models import GivenLesson, Lesson
from memory.lessons.rules import LESSON_LIMIT, Action, Audience, Status

# What the form on a lesson's page does in each status, and what its button says.
_SAVES_AS = {
    Status.PROPOSED: (Action.APPROVE, "Approve"),
    Status.ACTIVE: (Action.EDIT, "Save"),
    Status.RETIRED: (Action.REINSTATE, "Reinstate"),
}


class LessonForm(forms.Form):
    text = forms.CharField(label="Lesson", max_length=LESSON_LIMIT, widget=forms.Textarea({"rows": 3}))
    agents = forms.MultipleChoiceField(label="For", required=False, widget=forms.CheckboxSelectMultiple)
    everyone = forms.BooleanField(
        label="The whole team", required=False, help_text="Whoever is hired into this project now."
    )
    action = forms.ChoiceField(choices=[(a, a) for a, _ in _SAVES_AS.values()], widget=forms.HiddenInput)
    version = forms.IntegerField(widget=forms.HiddenInput)


@dataclass(frozen=True)
class Comment:
    row: Any
    action: Action
    agents: list[Agent]
    is_reworded: bool


@register("lessons/", "lessons", Nav("Agents", "Lessons", "lightbulb", 20))
class Lessons(ListPage):
    template_name = "lessons/lessons.html"
    title = "Lessons"
    filterset_class = LessonFilter

    def get_queryset(self) -> QuerySet[Lesson]:
        lessons = Lesson.objects.visible_to(self.actor).select_related("author", "project", "task")
        return lessons.order_by("-created_at")

    def get_rows(self, rows: list[Any]) -> list[Any]:
        agents = list(Agent.objects.visible_to(self.actor))
        return [(lesson, [agent for agent in agents if agent.pk in lesson.agent_ids]) for lesson in rows]


class AboutLesson(Page):
    model = Lesson
    parent = "lessons"

    def load(self) -> None:
        self.lesson = Lesson.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def holders(self) -> list[Agent]:
        return list(Agent.objects.filter(pk__in=self.lesson.agent_ids))

    def uses(self) -> QuerySet[GivenLesson]:
        """A run about a private incident leaves no trace on memory."""
        return self.lesson.uses.filter(is_public("record__run__incident", "record__run__alert"))


@register("lessons/<uuid:pk>/", "lesson")
class LessonPage(AboutLesson, FormPage):
    template_name = "lessons/lesson.html"
    form_class = LessonForm

    def get_title(self) -> str:
        reviewing = self.lesson.status == Status.PROPOSED and self.actor.can(Perm.REVIEW)
        return "Review memory" if reviewing else "Lesson"

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        self.actor.require(Perm.REVIEW)
        return super().post(request, **kwargs)

    def get_initial(self) -> dict[str, Any]:
        lesson = self.lesson
        suggested = lesson.status == Status.PROPOSED
        return {
            "text": lesson.text,
            "agents": [agent.name for agent in ([lesson.author] if suggested else self.holders())],
            "everyone": suggested and lesson.audience == Audience.TEAM,
            "action": _SAVES_AS[Status(lesson.status)][0],
            "version": lesson.version,
        }

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["agents"].choices = self.lesson.project.agents.values_list("name", "name")
        return form

    def submit(self, form: LessonForm) -> HttpResponse:
        given = form.cleaned_data
        action = Action(given["action"])
        actions.decide_lesson(
            self.actor,
            self.lesson.pk,
            action,
            text=given["text"],
            agents="all" if given["everyone"] else given["agents"],
            # An approval brings its own words, so a rewording meanwhile does not make it stale.
            version=None if action == Action.APPROVE else given["version"],
        )
        return self.done(f"{action.label}. It applies from the next run.", self.lesson.get_absolute_url())

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lesson, holders = self.lesson, self.holders()
        holding = holders if lesson.status == Status.ACTIVE else []
        return super().get_context_data(
            lesson=lesson,
            holders=holders,
            spokes=[(agent, f"{100 * (n + 0.5) / len(holding):.1f}%") for n, agent in enumerate(holding)],
            runs=self.uses().count(),
            overlaps=overlaps.with_active(lesson),
            comments=self._comments(),
            skills=lesson.skills.all(),
            button=_SAVES_AS[Status(lesson.status)][1],
            **kwargs,
        )

    def _comments(self) -> list[Comment]:
        agents = list(Agent.objects.visible_to(self.actor))
        comments: list[Comment] = []
        for row in self.lesson.history.select_related("actor_user", "actor_agent").order_by("version"):
            holding = [agent for agent in agents if agent.pk in row.agent_ids and row.status == Status.ACTIVE]
            is_reworded = not comments or comments[-1].row.text != row.text
            comments.append(Comment(row, Action(row.history_change_reason), holding, is_reworded))
        return comments[::-1]


@register("lessons/<uuid:pk>/withdraw/", "lesson_withdraw")
class Withdraw(AboutLesson, ActionPage):
    write_permission = Perm.REVIEW

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        action = Action.DISCARD if request.POST.get("action") == Action.DISCARD else Action.RETIRE
        actions.decide_lesson(self.actor, self.lesson.pk, action)
        return self.done(f"{action.label}. You can reinstate it.", self.lesson.get_absolute_url())


@register("lessons/<uuid:pk>/runs/", "lesson_runs")
class LessonRuns(AboutLesson, ListPage):
    template_name = "lessons/runs.html"
    title = "Runs that used this lesson"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [*super().get_crumbs(), (self.lesson.text, self.lesson.get_absolute_url())]

    def get_queryset(self) -> QuerySet[GivenLesson]:
        related = ("record__run__agent", "record__run__incident", "record__run__alert")
        return self.uses().select_related(*related).order_by("-pk")
