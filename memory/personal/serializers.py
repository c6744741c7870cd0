"""The shapes that REST, MCP and `--json` share."""

from typing import Any

from rest_framework import serializers

from memory.folders.records import MAX_BODY, MAX_LINE, PERSONAL_TYPES, Record
from memory.personal.models import Conversation, Memory, Turn

MAX_SESSION = 200
MAX_TURNS = 200


class MemorySerializer(serializers.ModelSerializer[Memory]):
    archived = serializers.SerializerMethodField()

    class Meta:
        model = Memory
        fields = [
            "id", "name", "type", "description", "body", "source", "evidence", "verified", "archived",
            "use_count", "last_used_at", "created_at", "updated_at",
        ]  # fmt: skip

    def get_archived(self, memory: Memory) -> bool:
        return bool(memory.archived)


class ListedMemorySerializer(serializers.Serializer[Record]):
    name = serializers.CharField()
    type = serializers.CharField()
    description = serializers.CharField()


class ShownMemorySerializer(ListedMemorySerializer):
    body = serializers.CharField()
    updated_at = serializers.DateTimeField(source="updated")


class MemoryChangeSerializer(serializers.Serializer[Any]):
    type = serializers.ChoiceField(PERSONAL_TYPES, required=False)
    description = serializers.CharField(max_length=MAX_LINE, required=False)
    body = serializers.CharField(max_length=MAX_BODY, required=False)


class NewMemorySerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=MAX_LINE, help_text="Made into a slug if it is not one.")
    type = serializers.ChoiceField(PERSONAL_TYPES)
    description = serializers.CharField(max_length=MAX_LINE)
    body = serializers.CharField(max_length=MAX_BODY)
    source = serializers.ChoiceField(["user", "tool"], default="user")  # type: ignore[assignment]
    evidence = serializers.CharField(max_length=MAX_LINE, default="", allow_blank=True)
    verified = serializers.BooleanField(default=None, allow_null=True)
    session = serializers.CharField(max_length=MAX_SESSION, required=False)


class TurnSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Turn.Role.choices)
    text = serializers.CharField(allow_blank=True)


class TurnsSerializer(serializers.Serializer[Any]):
    session = serializers.CharField(max_length=MAX_SESSION)
    turns = serializers.ListField(child=TurnSerializer(), max_length=MAX_TURNS, default=list)
    end = serializers.BooleanField(default=False, help_text="The session is over: review it now.")
    kind = serializers.ChoiceField(Conversation.Kind.choices, default=Conversation.Kind.CHAT)
    started_at = serializers.DateTimeField(
        default=None, help_text="When the session began, if before this call."
    )


class TurnsStoredSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField()
    review_due = serializers.BooleanField()
    sealed = serializers.BooleanField(
        help_text="Something was forgotten since the session began; start another."
    )
