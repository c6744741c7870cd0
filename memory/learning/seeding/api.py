from typing import Any

import django_filters
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api.views import TeamAPIView, TeamListView
from memory.incidents.models import Document

from . import actions
from .candidates import Candidate
from .reading import DocumentSerializer, DocumentSummarySerializer, readable


class ProposalSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200)
    knowledge = serializers.CharField(max_length=2000)
    category = serializers.CharField(default=None, allow_null=True, allow_blank=True)
    quotes = serializers.ListField(child=serializers.CharField(), help_text="Word for word from `text`.")
    services = serializers.ListField(child=serializers.CharField(), default=list)


class ReceiptSerializer(serializers.Serializer[Any]):
    document = serializers.UUIDField()
    note = serializers.UUIDField(
        allow_null=True,
        help_text="The note made or corroborated. Null for an agent, who sees only Active notes.",
    )


def propose(actor: Actor, document_id: object, fields: dict[str, Any]) -> dict[str, Any]:
    version = actions.propose_from_document(actor, document_id, Candidate(**fields)).version
    return {
        "document": str(document_id),
        "note": str(version.note_id) if version and not actor.is_agent else None,
    }


class DocumentFilter(django_filters.FilterSet):
    kind = django_filters.ChoiceFilter(choices=Document.Kind.choices)
    incident = django_filters.CharFilter("incident__key")
    q = django_filters.CharFilter("title", lookup_expr="icontains", help_text="Part of the title.")


class Documents(TeamListView):
    """Retrospectives and runbooks, without their text."""

    model = Document
    serializer_class = DocumentSummarySerializer
    filterset_class = DocumentFilter

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset()
        return readable(self.actor).defer("body", "text")


class OneDocument(TeamAPIView):
    serializer_class = DocumentSerializer

    def get(self, request: Request, pk: str) -> Response:
        """A document with its rendered text, in which quotes are verified."""
        return Response(DocumentSerializer(readable(self.actor).find(pk=pk)).data)


class Proposals(TeamAPIView):
    @extend_schema(request=ProposalSerializer, responses={201: ReceiptSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Propose a note from a document. It is screened, and then waits for review."""
        readable(self.actor).only("incident").find(pk=pk)
        return Response(propose(self.actor, pk, self.parse(ProposalSerializer)), status=201)


urlpatterns = [
    path("documents/", Documents.as_view()),
    path("documents/<uuid:pk>/", OneDocument.as_view()),
    path("documents/<uuid:pk>/proposals/", Proposals.as_view()),
]
