"""From a bearer token to an actor, for REST and MCP alike."""

import logging
import time
from typing import Any

from django.conf import settings
from django.contrib.postgres.expressions import ArraySubquery
from django.core.cache import cache
from django.db.models import OuterRef
from redis import RedisError

from accounts.actors import Actor
from accounts.errors import RateLimited, Unauthenticated
from accounts.models import TeamPermission, Token

logger = logging.getLogger(__name__)


def authenticate(secret: str) -> Actor:
    """The token's holder as they stand now. Nothing is cached, so a lost seat tells on the next request."""
    held = TeamPermission.objects.filter(content_object=OuterRef("team"), user=OuterRef("user"))
    tokens: Any = Token.objects.select_related("team", "user", "agent").annotate(
        codenames=ArraySubquery(held.values("permission__codename"))
    )
    try:
        token = tokens.get(digest=Token.digest_of(secret))
    except Token.DoesNotExist:
        raise Unauthenticated from None
    if token.state != "active":
        raise Unauthenticated(f"This token is {token.state}.")
    _count_request(token)
    if token.agent:
        token.agent.team = token.team
        return Actor.for_agent(token.agent).with_scopes(token.scopes)
    assert token.user
    return Actor.holding(token.team, token.user, token.codenames).with_scopes(token.scopes)


def _count_request(token: Token) -> None:
    minute, second = divmod(int(time.time()), 60)
    key = f"requests:{token.pk}:{minute}"
    try:
        count = 1 if cache.add(key, 1, timeout=120) else cache.incr(key)
    except (RedisError, ValueError) as error:
        # Recall must keep answering while the broker is down or being emptied.
        logger.debug("Request not counted: %s", error)
        return
    if count > settings.RATE_LIMIT:
        raise RateLimited(
            f"This token is past its limit of {settings.RATE_LIMIT} requests a minute.",
            retry_after=60 - second,
        )
