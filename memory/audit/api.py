from typing import Any

from django.urls import path

from accounts.api.views import TeamListView
from accounts.models import AuditEntry
from accounts.rules import Perm
from memory.audit.filters import AuditFilter
from memory.audit.reading import show
from memory.audit.serializers import AuditEntrySerializer


class AuditLog(TeamListView):
    """The audit log, newest first. What the caller may not see is marked as withheld."""

    model = AuditEntry
    read_permission = Perm.AUDIT
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilter
    ordering = ("-number",)

    def paginate_queryset(self, queryset: Any) -> Any:
        return show(self.actor, super().paginate_queryset(queryset))


urlpatterns = [path("audit/", AuditLog.as_view())]
