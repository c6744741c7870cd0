import secrets
from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Forbidden, Invalid
from accounts.models import ActorKind, Agent, Token, User
from accounts.rules import AGENT_PERMISSIONS, Perm, Scope, scopes_for
from accounts.validation import validate


@transaction.atomic
def create_token(
    actor: Actor,
    holder: User | Agent,
    scopes: Collection[str] = (),
    *,
    name: str = "",
    expires_at: datetime | None = None,
) -> tuple[Token, str]:
    """Make a token, and return it with its secret, which is not stored.

    Tokens are an Owner's to make, except that a `personal` one opens a person's own memory: they make it
    themselves, and no other person can.
    """
    wanted = set(scopes) or {Scope.READ.value}
    own = holder == actor.user
    actor.require(Perm.PERSONAL if own and wanted == {Scope.PERSONAL} else Perm.MANAGE)
    if Scope.PERSONAL in wanted and isinstance(holder, User) and not own and actor.kind == ActorKind.PERSON:
        raise Forbidden("Only the person themselves can make a token for their personal memory.")
    allowed = _scopes_allowed(actor, holder)
    if refused := sorted(wanted.difference(allowed)):
        raise Invalid.field(
            "scopes", f"'{holder}' can hold {', '.join(allowed)}, but not {', '.join(refused)}."
        )
    if expires_at and expires_at <= timezone.now():
        raise Invalid.field("expires_at", "That time has already passed.")
    secret = Token.PREFIX + secrets.token_urlsafe(32)
    token = Token(
        team=actor.team,
        name=name,
        user=holder if isinstance(holder, User) else None,
        agent=holder if isinstance(holder, Agent) else None,
        scopes=[scope.value for scope in allowed if scope in wanted],
        digest=Token.digest_of(secret),
        created_by=actor.user,
        expires_at=expires_at,
    )
    validate(token)
    token.save()
    audit.record(actor, "token.created", token, details={"scopes": token.scopes})
    return token, secret


@transaction.atomic
def revoke_token(actor: Actor, token_id: UUID | str) -> Token:
    """An Owner may revoke any of the team's tokens, and a person their own."""
    token = Token.objects.visible_to(actor).select_for_update().find(pk=token_id)
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        audit.record(actor, "token.revoked", token)
    return token


def _scopes_allowed(actor: Actor, holder: User | Agent) -> list[Scope]:
    if isinstance(holder, Agent):
        if holder.team_id != actor.team.pk or holder.is_builtin:
            raise Invalid.field("agent", f"'{holder}' cannot hold a token. Choose another name.")
        return scopes_for(AGENT_PERMISSIONS)
    allowed = scopes_for(Actor.person(actor.team, holder).permissions)
    if not allowed:
        raise Invalid.field("user", f"'{holder}' has no seat in team '{actor.team.slug}'.")
    return allowed
