from typing import Any

from accounts.actors import Actor
from investigations.assistant.context import context_for_client
from memory.personal.mcp import Session


def memory_context(actor: Actor, message: str, session: Session = None) -> dict[str, Any]:
    """What is remembered about the person that bears on their message. Call it at the start of each turn."""
    return context_for_client(actor, message, session)


TOOLS = [memory_context]
