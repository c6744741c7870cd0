from django.db import transaction

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Conflict, Invalid
from accounts.locks import lock_team
from accounts.rules import Perm
from investigations.pipeline.models import INSTRUCTIONS_LIMIT, Instructions
from memory.screening import SecretFound, refuse_secrets, storable


@transaction.atomic
def save_instructions(actor: Actor, text: str, seen: int) -> Instructions | None:
    """Add a version, unless nothing changed. `seen` is the number that was edited, or 0 for none."""
    actor.require(Perm.REVIEW)
    text = storable(text).replace("\r\n", "\n").strip()
    if len(text) > INSTRUCTIONS_LIMIT:
        raise Invalid.field("text", f"Instructions may be at most {INSTRUCTIONS_LIMIT:,} characters.")
    try:
        refuse_secrets(text=text)
    except SecretFound as error:
        raise Invalid.field("text", str(error)) from None
    lock_team(actor.team, "instructions")
    current = Instructions.objects.visible_to(actor).current()
    if current and current.number != seen:
        raise Conflict(f"{current.actor_name} saved version {current.number} while you were editing.")
    if text == (current.text if current else ""):
        return current
    number = current.number + 1 if current else 1
    saved = Instructions.objects.create(team=actor.team, number=number, text=text, **actor.attribution())
    audit.record(actor, "instructions.saved", saved, details={"version": number})
    return saved
