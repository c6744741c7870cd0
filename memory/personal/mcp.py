from typing import Annotated, Any, Literal

from pydantic import Field

from accounts.actors import Actor
from memory.personal import actions
from memory.personal.actions.recalling import MAX_RECALLED
from memory.personal.rules.evidence import MemoryType
from memory.personal.serializers import MAX_SESSION, MemorySerializer, ShownMemorySerializer

Session = Annotated[
    str | None, Field(max_length=MAX_SESSION, description="Your own key for this conversation.")
]


def memory_recall(
    actor: Actor, query: str, limit: Annotated[int, Field(ge=1, le=MAX_RECALLED)] = 5
) -> dict[str, Any]:
    """Search everything remembered about the person whose token this is."""
    found = actions.recall(actions.person_for(actor), query, limit)
    return {"results": [ShownMemorySerializer(record).data for record in found]}


def memory_remember(
    actor: Actor,
    name: str,
    type: MemoryType,
    description: str,
    body: str,
    source: Literal["user", "tool"] = "user",
    evidence: str = "",
    verified: bool | None = None,
    session: Session = None,
) -> dict[str, Any]:
    """Save something that the person said or a tool showed, and that will matter later. Never a credential.

    The description and the evidence (a quote) are one line each. A known name or fact is updated.
    """
    person = actions.person_for(actor)
    conversation = actions.open_conversation(person, session) if session else None
    saved = actions.remember(
        person, actions.Draft(name, type, description, body, source, evidence, verified), conversation
    )
    return dict(MemorySerializer(saved.memory).data)


def memory_forget(actor: Actor, name: str) -> dict[str, Any]:
    """Forget one memory for good, with all stored turns and summaries. Start a new session afterwards."""
    actions.forget(actions.person_for(actor), name)
    return {"forgotten": True}


TOOLS = [memory_recall, memory_remember, memory_forget]
