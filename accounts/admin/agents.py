from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse

from accounts.actions.agents import add_project, hire_agent, update_agent
from accounts.admin.pages import FormPage, ListPage, Nav, Page, register
from accounts.admin.panels import collect_panels
from accounts.models import Agent, Project
from accounts.models.agents import DEFAULT_PROJECT
from accounts.rules import Perm


class ProjectForm(forms.Form):
    slug = forms.SlugField(label="Name", max_length=50, help_text="Letters, digits, hyphens and underscores.")


class HireForm(forms.Form):
    name = forms.CharField(label="Agent", max_length=100, help_text="A new name makes a new agent.")
    project = forms.ChoiceField(initial=DEFAULT_PROJECT)


class AgentForm(forms.Form):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields = {
            "brief": forms.CharField(
                max_length=10_000,
                required=False,
                widget=forms.Textarea({"rows": 6}),
                help_text=Agent._meta.get_field("brief").help_text,
            ),
            **forms.fields_for_model(Agent, ["is_trusted"]),
        }


@register("agents/", "agents", Nav("Agents", "Agents", "smart_toy", 90))
class Agents(ListPage):
    template_name = "accounts/agents.html"
    title = "Agents"

    def get_queryset(self) -> QuerySet[Agent]:
        return Agent.objects.visible_to(self.actor).prefetch_related("projects")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(projects=Project.objects.visible_to(self.actor))


class StaffingPage(FormPage):
    parent = "agents"
    write_permission = Perm.REVIEW


@register("projects/new/", "project_add")
class NewProject(StaffingPage):
    title = submit_label = "Add a project"
    intro = "A lesson stays in the project where it was learned."
    form_class = ProjectForm

    def submit(self, form: ProjectForm) -> HttpResponse:
        return self.done(f"Added {add_project(self.actor, form.cleaned_data['slug'])}.", self.url("agents"))


@register("agents/hire/", "agent_hire")
class Hire(StaffingPage):
    title = "Hire an agent"
    submit_label = "Hire"
    intro = "An outside agent also needs a token, which an Owner makes."
    form_class = HireForm

    def get_initial(self) -> dict[str, Any]:
        return {"name": self.request.GET.get("name", "")}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["project"].choices = Project.objects.visible_to(self.actor).values_list("slug", "slug")
        return form

    def submit(self, form: HireForm) -> HttpResponse:
        project = form.cleaned_data["project"]
        agent = hire_agent(self.actor, form.cleaned_data["name"], project)
        return self.done(f"Hired {agent} into {project}.", self.url("agent", agent.pk))


class AgentPage(Page):
    model = Agent
    parent = "agents"

    def load(self) -> None:
        self.agent = Agent.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def get_title(self) -> str:
        return self.agent.name


@register("agents/<uuid:pk>/", "agent")
class AgentDetail(AgentPage):
    template_name = "accounts/agent.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        panels = collect_panels("panels", "for_agent", self.actor, self.agent)
        return super().get_context_data(agent=self.agent, panels=panels)


@register("agents/<uuid:pk>/edit/", "agent_edit")
class EditAgent(AgentPage, StaffingPage):
    form_class = AgentForm

    def get_initial(self) -> dict[str, Any]:
        return {"brief": self.agent.brief, "is_trusted": self.agent.is_trusted}

    def submit(self, form: AgentForm) -> HttpResponse:
        update_agent(self.actor, self.agent, **form.cleaned_data)
        return self.done(f"Saved {self.agent}.", self.url("agent", self.agent.pk))
