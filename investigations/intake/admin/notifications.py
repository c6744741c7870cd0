from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ListPage, Nav, register
from accounts.rules import Perm
from investigations.connectors.kinds import DESTINATIONS, KINDS
from investigations.intake.actions.notifying import retry_notification
from investigations.intake.models import Notification


@register("notifications/", "notifications", Nav("Team", "Notifications", "send", 20))
class Notifications(ListPage):
    title = "Notifications"
    template_name = "intake/notifications.html"
    permission = Perm.CONNECT

    def get_queryset(self) -> QuerySet[Notification]:
        related = ("connector", "investigation__alert", "investigation__incident")
        rows = Notification.objects.visible_to(self.actor).select_related(*related)
        return rows.defer("investigation__stored_report").order_by("-created_at")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        kinds = [(name, KINDS[name].title) for name in DESTINATIONS]
        return super().get_context_data(kinds=kinds, digest_hour=settings.DIGEST_HOUR, **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        notification = Notification.objects.visible_to(self.actor).find(pk=request.POST.get("retry"))
        retry_notification(self.actor, notification)
        return self.done("It is being sent again.", self.url("notifications"))
