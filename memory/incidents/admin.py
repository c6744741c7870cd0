from typing import Any

import django_filters
from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.admin.panels import collect_panels
from accounts.errors import Invalid
from accounts.models import User
from accounts.rules import Perm, Role
from memory.incidents import actions
from memory.incidents.models import KEY_LIMIT, Alert, Document, Incident

_ALERTS_SHOWN = 50


class IncidentFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(
        label="Search", method="search", widget=forms.SearchInput({"data-key": "/"})
    )
    private = django_filters.ChoiceFilter(
        label="Privacy", choices=[(False, "Public"), (True, "Private")], empty_label="Any"
    )

    def search(self, incidents: QuerySet[Incident], name: str, text: str) -> QuerySet[Incident]:
        return incidents.filter(Q(key__icontains=text) | Q(title__icontains=text))


class IncidentForm(forms.Form):
    title = forms.CharField(max_length=500)
    alerts = forms.CharField(
        label="Alerts to link",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One key a line.",
    )
    slack_channel = forms.CharField(max_length=100, required=False)
    slack_history = forms.BooleanField(
        label="Collect Slack history", required=False, help_text="Seeding may read the channel's messages."
    )

    def clean_alerts(self) -> list[str]:
        return [key for line in self.cleaned_data["alerts"].splitlines() if (key := line.strip())]


class NewIncidentForm(IncidentForm):
    key = forms.CharField(max_length=KEY_LIMIT, help_text="Its id in your incident tool, such as INC-42.")
    private = forms.BooleanField(required=False, help_text="A private incident feeds nothing into memory.")
    field_order = ["key", "title", "private"]


@register("incidents/", "incidents", Nav("Incidents", "Incidents", "local_fire_department", 30))
class Incidents(ListPage):
    template_name = "incidents/list.html"
    title = "Incidents"
    filterset_class = IncidentFilter

    def get_queryset(self) -> QuerySet[Incident]:
        published = Document.objects.filter(incident=OuterRef("pk"), published=True)
        incidents = Incident.objects.visible_to(self.actor).order_by("-started_at", "pk")
        return incidents.annotate(alert_count=Count("alerts"), has_retrospective=Exists(published))


@register("incidents/new/", "incident_add")
class NewIncident(FormPage):
    title = submit_label = "Add an incident"
    parent = "incidents"
    write_permission = Perm.REPORT
    form_class = NewIncidentForm

    def get_initial(self) -> dict[str, Any]:
        return {"private": self.actor.team.private_by_default}

    def submit(self, form: NewIncidentForm) -> HttpResponse:
        key = form.cleaned_data["key"]
        if Incident.objects.visible_to(self.actor).filter(key=key).exists():
            raise Invalid.field("key", "There is already an incident with this key.")
        actions.save_incident(self.actor, **form.cleaned_data)
        return self.done(f"Saved {key}.", self.url("incidents"))


class IncidentPage(Page):
    model = Incident
    parent = "incidents"

    def load(self) -> None:
        self.incident = Incident.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def get_title(self) -> str:
        return str(self.incident)

    def back_to_incident(self, message: str) -> HttpResponse:
        # A Member who makes an incident private can no longer open it.
        readable = Incident.objects.visible_to(self.actor).filter(pk=self.incident.pk).exists()
        return self.done(
            message, self.url("incident", self.incident.pk) if readable else self.url("incidents")
        )


@register("incidents/<uuid:pk>/", "incident")
class IncidentDetail(IncidentPage):
    template_name = "incidents/incident.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        incident = self.incident
        granted = User.objects.filter(pk__in=incident.grants.values("user")).order_by("username")
        members = self.actor.team.memberships.filter(role__in=[Role.MEMBER, Role.AUDITOR])
        alerts = Alert.objects.visible_to(self.actor).filter(incidents=incident).order_by("-started_at")
        return super().get_context_data(
            incident=incident,
            alerts=alerts[:_ALERTS_SHOWN],
            alert_count=alerts.count(),
            document=incident.documents.defer("body", "text").first(),
            granted=granted,
            grantable=members.exclude(user__in=granted).select_related("user").order_by("user__username"),
            panels=collect_panels("panels", "for_incident", self.actor, incident),
        )


@register("incidents/<uuid:pk>/edit/", "incident_edit")
class EditIncident(IncidentPage, FormPage):
    write_permission = Perm.REPORT
    form_class = IncidentForm

    def get_initial(self) -> dict[str, Any]:
        return forms.model_to_dict(self.incident, ["title", "slack_channel", "slack_history"])

    def submit(self, form: IncidentForm) -> HttpResponse:
        actions.save_incident(self.actor, self.incident.key, **form.cleaned_data)
        return self.back_to_incident("Saved the incident.")


@register("incidents/<uuid:pk>/privacy/", "incident_privacy")
class Privacy(IncidentPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if request.POST.get("privacy") not in ("public", "private"):
            raise Invalid("Choose public or private.")
        private = request.POST["privacy"] == "private"
        actions.set_privacy(self.actor, self.incident, private=private, reason=request.POST.get("reason", ""))
        return self.back_to_incident(
            "The incident is private. The notes that came from it are withheld from everyone."
            if private
            else "The incident is public, and its notes are back."
        )


@register("incidents/<uuid:pk>/unlink/", "incident_unlink")
class Unlink(IncidentPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        alert = Alert.objects.visible_to(self.actor).find(pk=request.POST.get("alert"))
        actions.unlink_alert(self.actor, self.incident, alert.key)
        return self.back_to_incident("Unlinked the alert.")


@register("incidents/<uuid:pk>/access/", "incident_access")
class Access(IncidentPage, ActionPage):
    write_permission = Perm.PRIVACY

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        members = forms.ModelChoiceField(User.objects.filter(memberships__team=self.actor.team))
        try:
            user: Any = members.clean(request.POST.get("user"))
        except forms.ValidationError:
            raise Invalid("Choose a member of this team.") from None
        granted = "withdraw" not in request.POST
        actions.set_access(self.actor, self.incident, user, granted=granted)
        return self.back_to_incident(f"{user} can {'now' if granted else 'no longer'} read this incident.")
