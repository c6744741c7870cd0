from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, register
from accounts.errors import Invalid
from accounts.rules import Perm
from investigations.intake.actions.rules import MAX_RULES, move_rule, remove_rule, save_rule
from investigations.intake.models import Rule
from investigations.intake.preview import DAYS, preview
from investigations.intake.rules import BadCondition, parse_conditions


class RuleForm(forms.ModelForm[Rule]):
    class Meta:
        model = Rule
        fields = ("name", "conditions", "mode", "cooldown_minutes", "cooldown_by", "instruction")
        labels = {"cooldown_minutes": "Cooldown in minutes", "cooldown_by": "Cooldown labels"}
        help_texts = {
            "conditions": "One a line, with =, !=, =~ or !~. All must hold. With none, every alert matches.",
            "mode": "Automatic starts a run. Manual leaves that to a person. Paused is passed over.",
            "cooldown_minutes": "An alert that fires again within this time is not investigated again.",
            "cooldown_by": "Such as alertname, service: alerts alike in these share one cooldown.",
            "instruction": "Given to every investigation of a matching alert, after the team's Instructions.",
        }
        widgets = {
            "conditions": forms.Textarea(
                {
                    "rows": 3,
                    "spellcheck": "false",
                    "placeholder": 'severity="critical"\nservice=~"checkout|cart"',
                }
            ),
            "instruction": forms.Textarea({"rows": 3}),
        }

    def clean_conditions(self) -> str:
        try:
            parse_conditions(self.cleaned_data["conditions"])
        except BadCondition as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["conditions"]


@register("rules/", "rules", Nav("Incidents", "Rules", "rule", 40))
class Rules(ListPage):
    title = "Investigation rules"
    template_name = "intake/rules.html"
    page_size = MAX_RULES

    def get_queryset(self) -> QuerySet[Rule]:
        return Rule.objects.visible_to(self.actor)


class RuleFormPage(FormPage):
    template_name = "intake/rule.html"
    form_class = RuleForm
    parent = "rules"
    write_permission = Perm.REVIEW
    rule: Rule | None = None

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"instance": self.rule}

    def submit(self, form: RuleForm) -> HttpResponse:
        if "preview" in self.request.POST:
            return self.render_to_response(self.get_context_data(form=form))
        saved = save_rule(self.actor, self.rule, **form.cleaned_data)
        return self.done(
            f"“{saved}” is saved. It applies to the alerts that arrive from now on.", self.url("rules")
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(rule=self.rule, days=DAYS, **kwargs)
        form = context["form"]
        shown = form.is_valid() if form.is_bound else self.rule
        return context | {"preview": preview(self.actor, form.instance) if shown else None}


@register("rules/new/", "rule_new")
class NewRule(RuleFormPage):
    title = "New rule"
    intro = "It goes ahead of the other rules."


@register("rules/<uuid:pk>/", "rule")
class OneRule(RuleFormPage):
    model = Rule

    def load(self) -> None:
        self.rule = Rule.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])
        self.title = self.rule.name


@register("rules/<uuid:pk>/act/", "rule_action")
class RuleAction(ActionPage):
    model = Rule
    parent = "rules"
    write_permission = Perm.REVIEW

    def load(self) -> None:
        self.rule = Rule.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        match request.POST.get("action"):
            case "up" | "down" as way:
                move_rule(self.actor, self.rule, up=way == "up")
                return self.done(f"“{self.rule}” is moved {way}.", self.url("rules"))
            case "remove":
                remove_rule(self.actor, self.rule)
                return self.done(f"“{self.rule}” is removed.", self.url("rules"))
        raise Invalid("Choose an action.")
