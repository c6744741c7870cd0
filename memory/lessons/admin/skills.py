from typing import Any

from django import forms
from django.db.models import Max, QuerySet
from django.http import HttpResponse

from accounts.admin import FormPage, ListPage, Nav, Page, register
from accounts.models import Agent
from accounts.rules import Perm
from memory.lessons import actions
from memory.lessons.admin.lessons import AboutLesson
from memory.lessons.models import Skill
from memory.lessons.rules import SKILL_LIMIT


class SkillForm(forms.Form):
    name = forms.CharField(max_length=100)
    text = forms.CharField(max_length=SKILL_LIMIT, widget=forms.Textarea({"rows": 8}))
    agents = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="They get it in every project."
    )


class EditSkillForm(SkillForm):
    version = forms.IntegerField(widget=forms.HiddenInput)


@register("skills/", "skills", Nav("Agents", "Skills", "menu_book", 30))
class Skills(ListPage):
    template_name = "lessons/skills.html"
    title = "Skills"

    def get_queryset(self) -> QuerySet[Skill]:
        skills = Skill.objects.visible_to(self.actor).prefetch_related("agents")
        return skills.annotate(version=Max("versions__number")).order_by("name")


class SkillFormPage(FormPage):
    form_class: type[SkillForm] = SkillForm
    write_permission = Perm.REVIEW

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["agents"].choices = Agent.objects.visible_to(self.actor).values_list("name", "name")
        return form

    def saved(self, skill: Skill) -> HttpResponse:
        return self.done("Saved. It applies from the next run.", skill.get_absolute_url())


@register("skills/new/", "skill_add")
class NewSkill(SkillFormPage):
    title = "Add a skill"
    parent = "skills"

    def submit(self, form: SkillForm) -> HttpResponse:
        return self.saved(actions.add_skill(self.actor, **form.cleaned_data))


@register("lessons/<uuid:pk>/promote/", "lesson_promote")
class Promote(AboutLesson, SkillFormPage):
    title = submit_label = "Promote to a skill"
    intro = "A skill holds in every project. The lesson is retired, so that no agent is told twice."

    def get_initial(self) -> dict[str, Any]:
        return {"text": self.lesson.text, "agents": [agent.name for agent in self.holders()]}

    def submit(self, form: SkillForm) -> HttpResponse:
        return self.saved(actions.promote_lesson(self.actor, self.lesson.pk, **form.cleaned_data))


class AboutSkill(Page):
    model = Skill
    parent = "skills"

    def load(self) -> None:
        self.skill = Skill.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def get_title(self) -> str:
        return self.skill.name


@register("skills/<uuid:pk>/", "skill")
class SkillPage(AboutSkill):
    template_name = "lessons/skill.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        versions = self.skill.versions.select_related("actor_user")
        return super().get_context_data(skill=self.skill, versions=versions)


@register("skills/<uuid:pk>/edit/", "skill_edit")
class EditSkill(AboutSkill, SkillFormPage):
    form_class = EditSkillForm

    def get_initial(self) -> dict[str, Any]:
        current = self.skill.versions.latest("number")
        agents = [agent.name for agent in self.skill.agents.all()]
        return {"name": self.skill.name, "text": current.text, "agents": agents, "version": current.number}

    def submit(self, form: SkillForm) -> HttpResponse:
        return self.saved(actions.edit_skill(self.actor, self.skill.pk, **form.cleaned_data))
