"""From a bearer token to an actor, for REST and MCP alike."""

import logging
import time
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from redis import Redis, RedisError

from accounts.actors import Actor
from accounts.errors import RateLimited, Unauthenticated
from accounts.models import Agent, Team, TeamPermission, Token, User
from accounts.prepared import Prepared, argument, columns, instance

logger = logging.getLogger(__name__)


@Prepared
def _token_and_holder() -> QuerySet[Token, Any]:
    held = TeamPermission.objects.filter(content_object=OuterRef("team"), user=OuterRef("user"))
    return Token.objects.filter(digest=argument(1)).values_list(
        *(*columns(Token), *columns(Team, "team"), *columns(User, "user"), *columns(Agent, "agent")),
        ArraySubquery(held.values("permission__codename")),
    )


def authenticate(secret: str) -> Actor:
    """The token's holder as they stand now. No answer is cached, so a lost seat tells on the next request."""
    if not (rows := _token_and_holder(Token.digest_of(secret))):
        raise Unauthenticated
    row = iter(rows[0])
    token, team = instance(Token, row), instance(Team, row)
    user, agent = instance(User, row), instance(Agent, row)
    if token.state != "active":
        raise Unauthenticated(f"This token is {token.state}.")
    _count_request(token)
    if token.agent_id:
        agent.team = team
        return Actor.for_agent(agent).with_scopes(token.scopes)
    return Actor.holding(team, user, next(row)).with_scopes(token.scopes)


@cache
def _broker(url: str) -> Redis:
    """Django's cache would take three round trips to count a request."""
    return Redis.from_url(url, **settings.CACHES["default"]["OPTIONS"])  # type: ignore[arg-type]


def _count_request(token: Token) -> None:
    minute, second = divmod(int(time.time()), 60)
    key = f"opslore:requests:{token.pk}:{minute}"
    try:
        commands = _broker(settings.REDIS_URL).pipeline(transaction=False)
        commands.incr(key)
        commands.expire(key, 120)
        count, _ = commands.execute()
    except RedisError as error:
        # Recall must keep answering while the broker is down.
        logger.debug("Request not counted: %s", error)
        return
    if count > settings.RATE_LIMIT:
        raise RateLimited(
            f"This token is past its limit of {settings.RATE_LIMIT} requests a minute.",
            retry_after=60 - second,
        )
