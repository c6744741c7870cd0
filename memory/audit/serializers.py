from typing import Any

from rest_framework import serializers

from accounts.models import ActorKind
from memory.notes.api.serializers import NullIfEmpty


class AuditEntrySerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="entry.pk")
    number = serializers.IntegerField(source="entry.number")
    at = serializers.DateTimeField(source="entry.created_at")
    action = serializers.CharField(source="entry.action")
    actor_kind = serializers.ChoiceField(ActorKind.choices, source="entry.actor_kind")
    actor = serializers.CharField(source="entry.actor_name")
    run = serializers.UUIDField(source="run_id", allow_null=True)
    target_type = serializers.CharField(source="entry.target_type")
    target_id = serializers.CharField(source="entry.target_id")
    note = serializers.UUIDField(source="note_id", allow_null=True)
    target = serializers.CharField(source="target_name")
    withheld = serializers.BooleanField(source="is_withheld")
    reason = NullIfEmpty()
    details = serializers.DictField()
    previous_hash = serializers.CharField(source="entry.previous_hash")
    hash = serializers.CharField(source="entry.hash")
