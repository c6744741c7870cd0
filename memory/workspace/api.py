from typing import Any

from django.urls import path
from rest_framework import serializers

from accounts.api.views import TeamListView
from memory.workspace.actions import require_on
from memory.workspace.models import Entry


class KnowledgeEntrySerializer(serializers.ModelSerializer[Entry]):
    class Meta:
        model = Entry
        fields = ["id", "name", "type", "description", "body", "evidence", "created_at", "updated_at"]


class Knowledge(TeamListView):
    """The workspace knowledge: the Organization entry, and one entry for each integration."""

    model = Entry
    serializer_class = KnowledgeEntrySerializer
    ordering = ("name",)

    def list(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        require_on()
        return super().list(request, *args, **kwargs)


urlpatterns = [path("knowledge/", Knowledge.as_view())]
