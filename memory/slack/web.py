"""Slack's Web API. It only reads, and a list that cannot be completed is an error, never a short list."""

from collections.abc import Iterator
from functools import cached_property
from http.client import HTTPException
from itertools import islice
from typing import TYPE_CHECKING, Any

from .values import Channel, Member, Message, SlackError

if TYPE_CHECKING:
    from slack_sdk import WebClient

PAGE_SIZE = 200
RATE_LIMIT_RETRIES = 5
REMEDIES = {
    "invalid_auth": "Check the bot token.",
    "not_authed": "Set the bot token.",
    "token_revoked": "Install the app again and use its new token.",
    "missing_scope": "Give the app the scopes in Opslore's manifest.",
    "not_in_channel": "Invite the app to the channel.",
    "ratelimited": "Try again later.",
}


class WebApi:
    def __init__(self, client: "WebClient") -> None:
        from slack_sdk.http_retry import builtin_handlers as handlers

        self._client = client
        client.retry_handlers = [
            handlers.ConnectionErrorRetryHandler(),
            handlers.RateLimitErrorRetryHandler(RATE_LIMIT_RETRIES),
        ]

    @cached_property
    def _identity(self) -> dict[str, Any]:
        return self._call("auth.test")

    @property
    def team_id(self) -> str:
        return str(self._identity.get("team_id") or "")

    @property
    def team_name(self) -> str:
        return str(self._identity.get("team") or "")

    def member(self, user_id: str) -> Member:
        """One person, who may belong to another organisation and so be in no list."""
        person = self._call("users.info", user=user_id).get("user")
        if not isinstance(person, dict):
            raise SlackError("Slack's answer to users.info names no user.")
        return Member.parse(person, self.team_id)

    def members(self) -> list[Member]:
        return [Member.parse(person, self.team_id) for person in self._pages("users.list", "members")]

    def channels(self) -> list[Channel]:
        channels = map(Channel.parse, self._pages("conversations.list", "channels", types="public_channel"))
        return [channel for channel in channels if channel.is_public]

    def latest(self, channel: Channel, count: int) -> list[Message]:
        """Up to `count` messages, newest first, without thread replies."""
        rows = self._pages(
            "conversations.history", "messages", channel=channel.id, limit=min(count, PAGE_SIZE)
        )
        return list(islice(filter(None, map(Message.parse, rows)), count))

    def history(self, channel: Channel) -> list[Message]:
        rows = list(self._pages("conversations.history", "messages", channel=channel.id))
        for thread in [row.get("ts") for row in rows if row.get("reply_count")]:
            rows += self._pages("conversations.replies", "messages", channel=channel.id, ts=thread)
        messages = filter(None, map(Message.parse, rows))
        return sorted({message.ts: message for message in messages}.values(), key=lambda m: m.time)

    def _pages(self, method: str, key: str, **params: Any) -> Iterator[dict[str, Any]]:
        params.setdefault("limit", PAGE_SIZE)
        cursors = set()
        while True:
            page = self._call(method, **params)
            cursor = (page.get("response_metadata") or {}).get("next_cursor")
            if (
                not isinstance(page.get(key), list)
                or cursor in cursors
                or (page.get("has_more") and not cursor)
            ):
                raise SlackError(f"Slack's answer to {method} is incomplete.")
            yield from (row for row in page[key] if isinstance(row, dict))
            if not cursor:
                return
            cursors.add(cursor)
            params["cursor"] = cursor

    def _call(self, method: str, **params: Any) -> dict[str, Any]:
        from slack_sdk.errors import SlackApiError, SlackClientError

        try:
            answer = self._client.api_call(method, params=params).data
        except SlackApiError as error:
            code = str(error.response.get("error") or "")
            if not code.isidentifier():
                raise SlackError(f"Slack's answer to {method} cannot be read.") from error
            raise SlackError(
                f"Slack refused {method}: {code}. {REMEDIES.get(code, '')}".strip(), code
            ) from error
        except (SlackClientError, OSError, HTTPException, ValueError) as error:
            raise SlackError(f"Slack cannot be reached ({type(error).__name__}).") from error
        return answer if isinstance(answer, dict) else {}
