"""What an agent is told for one turn: personal memory, joined to the workspace knowledge."""

from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from accounts.actors import Actor
from accounts.rules import Perm
from memory.personal import actions as personal
from memory.personal.serializers import ListedMemorySerializer, ShownMemorySerializer
from memory.workspace.models import Entry, Integration
from memory.workspace.rules import prompt_text


class ContextSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="The personal memory below, ready for a prompt.")
    summary = serializers.CharField()
    index = ListedMemorySerializer(many=True)
    unlisted = serializers.IntegerField(help_text="How many memories the index had no room for.")
    memories = ShownMemorySerializer(many=True)
    repositories = serializers.DictField(child=serializers.CharField(), help_text="The active ones, by host.")
    workspace = serializers.CharField(help_text="Workspace knowledge, for a token that also has `read`.")
    sealed = serializers.BooleanField(help_text="Something was forgotten since the session began.")


def connected(actor: Actor | None) -> list[str]:
    """The kinds of the team's integrations."""
    return list(Integration.objects.visible_to(actor).values_list("kind", flat=True)) if actor else []


def workspace_text(entries: Iterable[Entry], message: str) -> str:
    return prompt_text([entry.record for entry in entries], message)


def context_for_client(actor: Actor, message: str, session: str | None) -> dict[str, Any]:
    person = personal.person_for(actor)
    conversation = personal.open_conversation(person, session) if session else None
    context = personal.context_for(person, message, conversation, connected(actor))
    # Written out here: a serializer takes longer over the index than choosing the memories does.
    return {
        "text": context.text,
        "summary": context.summary,
        "index": [{"name": r.name, "type": r.type, "description": r.description} for r in context.listed],
        "unlisted": context.unlisted,
        "memories": [ShownMemorySerializer(record).data for record in context.shown],
        "repositories": conversation.repositories if conversation else {},
        "workspace": workspace_text(Entry.objects.visible_to(actor) if actor.can(Perm.READ) else (), message),
        "sealed": bool(conversation and conversation.sealed),
    }
