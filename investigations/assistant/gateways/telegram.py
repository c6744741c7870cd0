"""Telegram's Bot API. It has no reply that only one member of a group sees, so that goes to their chat."""

import json
import re
from collections.abc import Mapping
from functools import partial

from django.conf import settings
from django.utils.crypto import constant_time_compare

from investigations.assistant.gateways.protocol import (
    Config,
    Incoming,
    Option,
    Received,
    Unverified,
    parts,
    patiently,
    text_at,
)
from investigations.connectors.http import Http, Rejected
from investigations.connectors.tools.failures import Refused

OPTIONS = [
    Option(
        "username",
        "Bot's user name",
        r"@?\w{3,64}",
        "It is the name that BotFather gave, such as opslore_bot.",
        secret=False,
    ),
    Option("bot_token", "Bot token", r"\d+:[\w-]+", "It comes from BotFather: digits, a colon and a key."),
    Option(
        "webhook_secret",
        "Webhook secret",
        r"[\w-]{16,256}",
        "Make one up: 16 to 256 letters, digits, - or _.",
    ),
]
# Telegram allows 4,096 UTF-16 units, and a character can take two.
LIMIT = 2_048
START_A_CHAT = "My answer is for you alone. Start a private chat with me, then ask again."


def receive(config: Config, headers: Mapping[str, str], body: bytes) -> Received:
    if not constant_time_compare(
        headers.get("X-Telegram-Bot-Api-Secret-Token", ""), config["webhook_secret"]
    ):
        raise Unverified
    update = json.loads(body)

    def message(*path: str) -> str:
        return text_at(update, "message", *path)

    bot, direct = config["bot_token"].partition(":")[0], message("chat", "type") == "private"
    text, mentions = re.subn(rf"(?i)@{config['username'].lstrip('@')}\b[:,]?", "", message("text"))
    addressed = mentions or re.match(r"/\w+(\s|$)", text) or message("reply_to_message", "from", "id") == bot
    if not text.strip() or not message("chat", "id") or not (direct or addressed):
        return Received()
    # Anonymous admins, and posts made as a channel, all come from one stand-in account.
    anonymous = message("sender_chat", "id") or message("from", "is_bot")
    incoming = Incoming(
        event=text_at(update, "update_id"),
        workspace=bot,
        sender="" if anonymous else message("from", "id"),
        place=message("chat", "id"),
        text=text,
        shared=not direct,
        reply_to={"chat": message("chat", "id"), "message": message("message_id")},
    )
    return Received(incoming=incoming)


def send(config: Config, incoming: Incoming, text: str, private: bool) -> None:
    http = Http(settings.GATEWAY_APIS["telegram"], secrets=[config["bot_token"]])

    def post(chat: str, words: str) -> None:
        for part in parts(words, LIMIT):
            message: dict[str, object] = {
                "chat_id": chat,
                "text": part,
                "link_preview_options": {"is_disabled": True},
            }
            if (
                incoming.shared
                and chat == incoming.reply_to["chat"]
                and incoming.reply_to["message"].isdecimal()
            ):
                asked = int(incoming.reply_to["message"])
                message["reply_parameters"] = {"message_id": asked, "allow_sending_without_reply": True}
            patiently(partial(http.post, f"/bot{config['bot_token']}/sendMessage", json=message))

    if not (private and incoming.shared):
        post(incoming.reply_to["chat"], text)
        return
    try:
        post(incoming.sender, text)
    except (Refused, Rejected):
        # A bot cannot write first to someone who has never opened a chat with it.
        post(incoming.reply_to["chat"], START_A_CHAT)
