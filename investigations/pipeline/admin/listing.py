"""The list of investigations, and the ways to start one."""

from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.admin import ActionPage, FormPage, ListPage, Nav, register
from accounts.forms import FilesField
from accounts.models.teams import Flow
from accounts.rules import Perm
from investigations.pipeline import actions
from investigations.pipeline.models import UNFINISHED, Investigation, Rating
from investigations.verdict.lines import Outcome
from memory.incidents.models import Alert, Incident, Subject

UNDER_WAY = "under_way"


class InvestigationFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(label="Search", method="search")
    outcome = django_filters.ChoiceFilter(
        label="Outcome",
        empty_label="Any",
        method="with_outcome",
        choices=[
            (UNDER_WAY, "Under way"),
            *((one.value, one.replace("_", " ").capitalize()) for one in Outcome),
        ],
    )
    rating = django_filters.ChoiceFilter(label="Rating", empty_label="Any", choices=Rating.choices)

    def search(self, rows: QuerySet[Investigation], name: str, text: str) -> QuerySet[Investigation]:
        fields = ("summary", "suspects", "alert__summary", "alert__name", "incident__title", "incident__key")
        return rows.filter(Q(*((f"{field}__icontains", text) for field in fields), _connector=Q.OR))

    def with_outcome(self, rows: QuerySet[Investigation], name: str, outcome: str) -> QuerySet[Investigation]:
        return rows.filter(state__in=UNFINISHED) if outcome == UNDER_WAY else rows.filter(outcome=outcome)


@register("investigations/", "investigations", Nav("Incidents", "Investigations", "troubleshoot", 10))
class Investigations(ListPage):
    template_name = "pipeline/list.html"
    title = "Investigations"
    filterset_class = InvestigationFilter

    def get_queryset(self) -> QuerySet[Investigation]:
        return Investigation.objects.visible_to(self.actor).listed()


class UploadForm(forms.Form):
    uploads = FilesField(
        label="Recording",
        accept=".zip,.json,.jsonl,.csv,.gz",
        help_text="One ZIP of the recording's folder, or its files: case.json and any of metrics.csv, "
        "logs.jsonl, spans.csv and changes.jsonl, plain or gzipped. Up to 2 GB unpacked.",
    )
    suspect = forms.CharField(
        required=False, help_text="Optional. A service to test first; naming it is no evidence against it."
    )
    flow = forms.ChoiceField(choices=Flow.choices, required=False)


@register("investigations/upload/", "investigation_upload")
class Upload(FormPage):
    title = "Investigate a recording"
    intro = "A recording replays an incident's metrics, logs, traces and changes with no live system."
    parent = "investigations"
    write_permission = Perm.REPORT
    form_class = UploadForm
    submit_label = "Investigate"

    def get_initial(self) -> dict[str, Any]:
        return {"flow": self.actor.team.flow}

    def submit(self, form: UploadForm) -> HttpResponse:
        asked = form.cleaned_data
        started = actions.upload_recording(
            self.actor, asked["uploads"], suspects=[asked["suspect"]], flow=asked["flow"]
        )
        return redirect(started)


@register("investigations/start/", "investigation_start")
class Start(ActionPage):
    parent = "investigations"
    write_permission = Perm.REPORT

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        subject: Subject
        if "incident" in request.POST:
            subject = Incident.objects.visible_to(self.actor).find(pk=request.POST["incident"])
        else:
            subject = Alert.objects.visible_to(self.actor).find(pk=request.POST.get("alert"))
        return redirect(actions.start_investigation(self.actor, subject))
