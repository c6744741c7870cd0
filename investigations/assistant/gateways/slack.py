"""Slack's Events API: mentions in channels, and direct messages."""

import html
import json
import re
from collections.abc import Mapping
from http.client import HTTPException
from typing import TYPE_CHECKING

from django.conf import settings

from investigations.assistant.gateways.protocol import (
    Config,
    Incoming,
    Option,
    Received,
    Unverified,
    parts,
    text_at,
)
from investigations.connectors.tools.failures import SourceError
from memory.slack import Member, SlackError, WebApi
from memory.slack.values import plain_text

if TYPE_CHECKING:
    from slack_sdk import WebClient

OPTIONS = [
    Option(
        "signing_secret",
        "Signing secret",
        r"[!-~]{8,200}",
        "It is under Basic Information in the app's settings.",
    ),
    Option(
        "bot_token", "Bot token", r"[!-~]{8,300}", "It is under OAuth & Permissions, and starts with xoxb-."
    ),
]
LIMIT = 3_500


def receive(config: Config, headers: Mapping[str, str], body: bytes) -> Received:
    from slack_sdk.signature import SignatureVerifier

    try:
        signed = SignatureVerifier(config["signing_secret"]).is_valid(
            body, headers.get("X-Slack-Request-Timestamp", ""), headers.get("X-Slack-Signature", "")
        )
    except (ValueError, TypeError, OverflowError):
        signed = False
    if not signed:
        raise Unverified
    payload = json.loads(body)
    if text_at(payload, "type") == "url_verification":
        return Received({"challenge": text_at(payload, "challenge")})

    def event(key: str) -> str:
        return text_at(payload, "event", key)

    direct = event("type") == "message" and event("channel_type") == "im"
    by_a_person = not event("bot_id") and event("subtype") in ("", "file_share", "thread_broadcast")
    if not (direct or event("type") == "app_mention") or not by_a_person or not event("channel"):
        return Received()
    incoming = Incoming(
        event=text_at(payload, "event_id"),
        workspace=text_at(payload, "team_id"),
        sender=event("user"),
        place=f"{event('channel')}/{event('thread_ts')}",
        text=plain_text(re.sub(r"^\s*<@\w+(\|[^>]*)?>[\s:,]*", "", event("text"))),
        shared=not direct,
        reply_to={"channel": event("channel"), "thread": event("thread_ts"), "ts": event("ts")},
    )
    return Received(incoming=incoming)


def member(config: Config, incoming: Incoming) -> Member | None:
    """Who the sender is in the workspace, or None if Slack does not say."""
    try:
        return WebApi(_client(config)).member(incoming.sender)
    except SlackError:
        return None


def send(config: Config, incoming: Incoming, text: str, private: bool) -> None:
    from slack_sdk.errors import SlackApiError, SlackClientError
    from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

    client, to = _client(config), incoming.reply_to
    client.retry_handlers = [RateLimitErrorRetryHandler(2)]
    try:
        for part in parts(text, LIMIT):
            # Escaped, so that a memory cannot mention a whole channel or disguise a link.
            escaped, thread = html.escape(part, quote=False), to["thread"] or None
            if private and incoming.shared:
                client.chat_postEphemeral(
                    channel=to["channel"], user=incoming.sender, text=escaped, thread_ts=thread
                )
            else:
                thread = thread or (to["ts"] if incoming.shared else None)
                client.chat_postMessage(
                    channel=to["channel"],
                    text=escaped,
                    thread_ts=thread,
                    unfurl_links=False,
                    unfurl_media=False,
                )
    except SlackApiError as error:
        raise SourceError(f"Slack refused the reply: {str(error.response.get('error'))[:60]}.") from None
    except (SlackClientError, OSError, HTTPException) as error:
        raise SourceError(f"Slack cannot be reached ({type(error).__name__}).") from None


def _client(config: Config) -> "WebClient":
    from slack_sdk import WebClient

    return WebClient(config["bot_token"], base_url=settings.GATEWAY_APIS["slack"], timeout=20)
