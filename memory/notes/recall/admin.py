from typing import Any

from django import forms
from django.http import HttpResponse

from accounts.admin import FormPage, Nav, register
from memory.notes.recall import NOTICE, recall, rules


class TryRecallForm(forms.Form):
    text = forms.CharField(
        label="Alert",
        widget=forms.Textarea(
            {"rows": 4, "autofocus": True, "placeholder": "Paste an alert, or describe a symptom"}
        ),
    )
    labels = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "service=checkout, env=prod"})
    )
    limit = forms.IntegerField(
        label="Notes", min_value=1, max_value=rules.MAX_LIMIT, initial=rules.DEFAULT_LIMIT, required=False
    )


@register("try-recall/", "try_recall", Nav("Memory", "Try recall", "manage_search", 30))
class TryRecall(FormPage):
    """The form is posted, though it changes nothing: an alert is too long and too telling for an address."""

    title = "Try recall"
    template_name = "notes/try_recall.html"
    form_class = TryRecallForm

    def submit(self, form: Any) -> HttpResponse:
        typed = form.cleaned_data
        labels = rules.parse_labels(typed["labels"])
        answer = recall(self.actor, typed["text"], labels=labels, limit=typed["limit"] or rules.DEFAULT_LIMIT)
        return self.render_to_response(self.get_context_data(form=form, answer=answer))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(is_on=self.actor.team.is_on("recall"), notice=NOTICE, **kwargs)
