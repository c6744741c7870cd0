"""From a bearer token to an actor, for REST and MCP alike."""

import logging
import time
from functools import cache

from django.conf import settings
from redis import Redis, RedisError

from accounts.actors import Actor
from accounts.errors import RateLimited, Unauthenticated
from accounts.models import Token
from accounts.planning import plans_kept

logger = logging.getLogger(__name__)

# After a broker fails, requests go uncounted for this long, so that they do not each wait for it in turn.
UNCOUNTED_SECONDS = 10
_uncounted_until: dict[str, float] = {}


@plans_kept()
def authenticate(secret: str) -> Actor:
    """The token's holder as they stand now. No answer is cached, so a lost seat tells on the next request."""
    try:
        token = Token.objects.select_related("team", "user", "agent").get(digest=Token.digest_of(secret))
    except Token.DoesNotExist:
        raise Unauthenticated from None
    if token.state != "active":
        raise Unauthenticated(f"This token is {token.state}.")
    _count_request(token)
    if token.agent:
        token.agent.team = token.team
        return Actor.for_agent(token.agent).with_scopes(token.scopes)
    assert token.user is not None
    return Actor.person(token.team, token.user).with_scopes(token.scopes)


@cache
def _broker(url: str) -> Redis:
    """Django's cache would take three round trips to count a request."""
    return Redis.from_url(url, **settings.CACHES["default"]["OPTIONS"])  # type: ignore[arg-type]


def _count_request(token: Token) -> None:
    if time.monotonic() < _uncounted_until.get(settings.REDIS_URL, 0):
        return
    minute, second = divmod(int(time.time()), 60)
    key = f"opslore:requests:{token.pk}:{minute}"
    try:
        commands = _broker(settings.REDIS_URL).pipeline(transaction=False)
        commands.incr(key)
        commands.expire(key, 120)
        count, _ = commands.execute()
    except RedisError as error:
        # Recall must keep answering while the broker is down.
        _uncounted_until[settings.REDIS_URL] = time.monotonic() + UNCOUNTED_SECONDS
        logger.debug("Request not counted: %s", error)
        return
    if count > settings.RATE_LIMIT:
        raise RateLimited(
            f"This token is past its limit of {settings.RATE_LIMIT} requests a minute.",
            retry_after=60 - second,
        )
