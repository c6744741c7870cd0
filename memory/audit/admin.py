from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from accounts.admin import ActionPage, FormPage, ListPage, Nav, register
from accounts.models import AuditEntry
from accounts.rules import Perm
from memory.audit import redacting
from memory.audit.as_of import active_at
from memory.audit.exporting import FORMATS, export_log
from memory.audit.filters import AuditFilter
from memory.audit.reading import ShownEntry, show
from memory.audit.verifying import verify
from memory.notes.models import NoteVersion


class MomentForm(forms.Form):
    at = forms.DateTimeField(
        label="Moment (UTC)",
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}),
        required=False,
    )


class ExportForm(forms.Form):
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    file_format = forms.ChoiceField(label="Format", choices=FORMATS, widget=forms.RadioSelect, initial="csv")


class RedactForm(forms.Form):
    text = forms.CharField(
        label="Text to remove",
        min_length=redacting.SHORTEST,
        max_length=redacting.LONGEST,
        widget=forms.Textarea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text="Matched in any letter case, inside other words too.",
    )
    reason = forms.CharField(
        max_length=2000, help_text="Goes in the audit log, which never holds the text itself."
    )


@register("audit/", "audit_log", Nav("Team", "Audit log", "fact_check", 80))
class AuditLog(ListPage):
    template_name = "audit/log.html"
    title = "Audit log"
    permission = Perm.AUDIT
    filterset_class = AuditFilter

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return AuditEntry.objects.visible_to(self.actor).order_by("-number")

    def get_rows(self, rows: list[AuditEntry]) -> list[ShownEntry]:
        return show(self.actor, rows)


@register("audit/as-of/", "audit_as_of")
class AsOf(ListPage):
    template_name = "audit/as_of.html"
    title = "Active notes as of a moment"
    permission = Perm.AUDIT
    parent = "audit_log"

    def load(self) -> None:
        self.form = MomentForm({"at": self.request.GET.get("at") or f"{timezone.now():%Y-%m-%dT%H:%M:%S}"})

    def get_queryset(self) -> QuerySet[NoteVersion]:
        if not self.form.is_valid():
            return NoteVersion.objects.none()
        moment = self.form.cleaned_data["at"]
        if not moment.microsecond and moment <= timezone.now():
            # A whole second means its end, so that the time beside an entry includes that entry.
            moment += timedelta(seconds=1, microseconds=-1)
        return active_at(self.actor, moment).order_by(F("active_since").desc(), "pk")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(form=self.form)


@register("audit/verify/", "audit_verify")
class Verify(ActionPage):
    permission = Perm.AUDIT
    parent = "audit_log"

    def post(self, request: HttpRequest) -> HttpResponse:
        result = verify(self.actor.team)
        if not result.problems:
            return self.done(f"All {result.entries:,} entries verify. The head is {result.head}.")
        messages.error(
            request, f"Verification failed. Problems: {len(result.problems)}. First: {result.problems[0]}"
        )
        return self.go_back()


@register("audit/export/", "audit_export")
class Export(FormPage):
    title = "Export the audit log"
    submit_label = "Download"
    intro = "The file carries the chain's head and who held seats. The export is itself logged."
    permission = Perm.AUDIT
    parent = "audit_log"
    form_class = ExportForm

    def submit(self, form: ExportForm) -> Any:
        suffix = form.cleaned_data["file_format"]
        kind = "text/csv" if suffix == "csv" else "application/jsonl"
        disposition = content_disposition_header(True, f"audit-{self.actor.team.slug}.{suffix}")
        return StreamingHttpResponse(
            export_log(self.actor, **form.cleaned_data),
            headers={"Content-Type": f"{kind}; charset=utf-8", "Content-Disposition": disposition},
        )


@register("audit/redact/", "redact")
class Redact(FormPage):
    template_name = "audit/redact.html"
    title = "Redact"
    intro = "For a secret or personal data found too late. It is replaced by a mark everywhere in this team."
    permission = Perm.AUDIT
    write_permission = Perm.REDACT
    parent = "audit_log"
    form_class = RedactForm

    def submit(self, form: RedactForm) -> HttpResponse:
        if "confirm" in self.request.POST:
            counts = redacting.redact(self.actor, **form.cleaned_data)
            return self.done(f"Redacted. Records changed: {counts.total()}.", self.url("audit_log"))
        found = redacting.find_text(self.actor, form.cleaned_data["text"])
        return self.render_to_response(
            self.get_context_data(form=form, searched=True, found=found.most_common())
        )
