from typing import Any

from django.db.models import QuerySet

from accounts.admin import ListPage, Nav, Page, register
from accounts.admin.panels import collect_panels
from investigations.intake.filters import AlertFilter
from investigations.intake.payloads import SENDERS
from investigations.pipeline.models import Investigation
from memory.incidents.models import Alert, Incident


@register("alerts/", "alerts", Nav("Incidents", "Alerts", "notifications_active", 20))
class Alerts(ListPage):
    title = "Alerts"
    template_name = "intake/alerts.html"
    filterset_class = AlertFilter

    def get_queryset(self) -> QuerySet[Alert]:
        return Alert.objects.visible_to(self.actor).select_related("decision").order_by("-started_at", "pk")

    def get_rows(self, rows: list[Any]) -> list[Any]:
        runs = Investigation.objects.visible_to(self.actor).filter(alert__in=rows).listed()
        latest = {run.alert_id: run for run in runs.order_by("alert", "-created_at").distinct("alert")}
        for alert in rows:
            alert.investigation = latest.get(alert.pk)
        return rows


@register("alerts/<uuid:pk>/", "alert")
class OneAlert(Page):
    model = Alert
    parent = "alerts"
    template_name = "intake/alert.html"

    def load(self) -> None:
        self.alert = (
            Alert.objects.visible_to(self.actor).select_related("decision__rule").find(pk=self.kwargs["pk"])
        )
        self.title = str(self.alert)[:200]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            alert=self.alert,
            sender=SENDERS.get(self.alert.sender, self.alert.sender),
            # Not `.items` in the template, where a label of that name would be found first.
            labels=sorted(self.alert.labels.items()),
            annotations=sorted(
                pair for pair in self.alert.annotations.items() if pair[1] != self.alert.summary
            ),
            incidents=Incident.objects.visible_to(self.actor).filter(alerts=self.alert),
            panels=collect_panels("panels", "for_alert", self.actor, self.alert),
            **kwargs,
        )
