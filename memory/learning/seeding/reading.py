"""Who may read which documents, and the shapes in which REST and MCP give them."""

from rest_framework import serializers

from accounts.actors import Actor
from memory.incidents.models import Document, DocumentQuerySet


def readable(actor: Actor) -> DocumentQuerySet:
    documents = Document.objects.visible_to(actor).select_related("incident")
    return documents.filter(published=True) if actor.is_agent else documents


class DocumentSummarySerializer(serializers.ModelSerializer[Document]):
    incident = serializers.CharField(source="incident.key", allow_null=True, read_only=True)

    class Meta:
        model = Document
        fields = ["id", "key", "kind", "title", "incident", "url", "published", "created_at", "updated_at"]


class DocumentSerializer(DocumentSummarySerializer):
    class Meta(DocumentSummarySerializer.Meta):
        fields = [*DocumentSummarySerializer.Meta.fields, "text"]
