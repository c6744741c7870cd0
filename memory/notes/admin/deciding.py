"""The targets of the buttons that change a note's status, or ask for a look at it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.utils.text import Truncator

from accounts.admin import ActionPage, FormPage, register
from accounts.errors import Invalid, NotFound, Refusal
from accounts.rules import Perm
from memory.notes import actions, rules
from memory.notes.admin.base import NotePage, what_changed
from memory.notes.admin.forms import parse_seen
from memory.notes.models import NoteVersion
from memory.notes.rules import STATUS_ACTIONS, Action

# Messages travel in a cookie, which holds only so much.
_NAMED_SKIPS = 8


class DecisionPage(ActionPage):
    write_permission = Perm.REVIEW
    parent = "notes"

    def refuse(self, refusal: Refusal) -> HttpResponse:
        if not isinstance(refusal, actions.Stale):
            return super().refuse(refusal)
        context = self.get_context_data(title="This note has changed", stale=what_changed(self, refusal))
        return TemplateResponse(self.request, "notes/stale.html", context, status=refusal.status)


@register("notes/decide/", "note_decide")
class Decide(DecisionPage):
    """One action, on one note (`seen`) or on those ticked in the list (`ticked`)."""

    def post(self, request: HttpRequest) -> HttpResponse:
        if request.POST.get("action") not in STATUS_ACTIONS:
            raise Invalid("Choose an action.")
        action, reason = Action(request.POST["action"]), request.POST.get("reason", "")
        if "seen" in request.POST:
            note_id, seen = parse_seen(request.POST["seen"])
            version = actions.change_status(self.actor, note_id, action, seen, reason=reason)
            return self.done(f"{action.label}d “{version.title}”.")
        ticked = dict(map(parse_seen, request.POST.getlist("ticked")))
        if not ticked:
            raise Invalid("Tick at least one note first.")
        outcome = actions.change_statuses(self.actor, action, ticked, reason=reason)
        if changed := len(outcome.changed):
            messages.success(request, f"{action.label}d {changed} note{pluralize(changed)}.")
        self.report_skipped(outcome.skipped)
        return self.go_back()

    def report_skipped(self, skipped: dict[Any, Refusal]) -> None:
        visible = NoteVersion.objects.visible_to(self.actor).current()
        titles = dict(visible.filter(note__in=list(skipped)).values_list("note", "title"))
        by_reason: dict[str, list[str]] = {}
        for note_id, refusal in skipped.items():
            why = "It no longer exists." if isinstance(refusal, NotFound) else refusal.detail
            by_reason.setdefault(why, []).append(f"“{Truncator(titles.get(note_id, 'a note')).chars(50)}”")
        for why, names in by_reason.items():
            more = f" and {len(names) - _NAMED_SKIPS} more" if len(names) > _NAMED_SKIPS else ""
            messages.warning(self.request, f"Skipped {', '.join(names[:_NAMED_SKIPS])}{more}. {why}")


@register("notes/reviewed/", "note_reviewed")
class MarkReviewed(DecisionPage):
    def post(self, request: HttpRequest) -> HttpResponse:
        actions.mark_reviewed(self.actor, *parse_seen(request.POST.get("seen", "")))
        return self.done("Marked as reviewed.")


class FlagForm(forms.Form):
    reason = forms.CharField(
        max_length=rules.REASON_LIMIT,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
        help_text="What looks wrong or out of date?",
    )


@register("notes/<uuid:pk>/flag/", "note_flag")
class Flag(NotePage, FormPage):
    title = submit_label = "Flag for review"
    intro = "The note keeps its status, and appears in Needs you with your reason."
    write_permission = Perm.REPORT
    form_class = FlagForm

    def submit(self, form: FlagForm) -> HttpResponse:
        actions.flag_note(self.actor, self.version.note_id, form.cleaned_data["reason"])
        return self.done("Flagged for review.", self.url("note", self.version.note_id))
