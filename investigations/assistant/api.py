from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.views import TeamAPIView
from accounts.rules import Perm
from investigations.assistant.context import ContextSerializer, context_for_client
from memory.personal.serializers import MAX_SESSION


class ContextRequestSerializer(serializers.Serializer[Any]):
    message = serializers.CharField(allow_blank=True)
    session = serializers.CharField(max_length=MAX_SESSION, default=None, allow_null=True)


class Context(TeamAPIView):
    read_permission = write_permission = Perm.PERSONAL

    @extend_schema(request=ContextRequestSerializer, responses=ContextSerializer)
    def post(self, request: Request) -> Response:
        """What is remembered about you that bears on a message."""
        return Response(context_for_client(self.actor, **self.parse(ContextRequestSerializer)))


urlpatterns = [path("me/context/", Context.as_view())]
