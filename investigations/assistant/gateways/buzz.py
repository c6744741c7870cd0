"""Buzz: signed Nostr events on one relay. nostr-sdk checks signatures and answers NIP-42 challenges.

Channels are NIP-29 groups. Nothing in one is visible to a single member, so a private reply is a NIP-17
direct message, unless the channel is itself a direct one between the bot and the sender.
"""

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from investigations.assistant.gateways.protocol import Config, Incoming, Option, parts
from investigations.connectors.addresses import check_host
from investigations.connectors.tools.failures import SourceError
from memory.screening import storable

if TYPE_CHECKING:
    import nostr_sdk as nostr

OPTIONS = [
    Option(
        "relay",
        "Relay",
        r"wss?://[\w.:\[\]-]{1,200}(/[!-~]{0,80})?",
        "It is an address such as wss://buzz.example.com.",
        secret=False,
    ),
    Option(
        "secret_key",
        "Bot's secret key",
        r"[0-9a-f]{64}|nsec1[0-9a-z]{58}",
        "It is 64 hexadecimal digits, or starts with nsec1.",
    ),
]
LIMIT = 8_000
CHAT, DIRECT, GIFT_WRAP, METADATA, MEMBERS = 9, 14, 1059, 39000, 39002
TIMEOUT = timedelta(seconds=10)
# A gift wrap's time is set back at random, by up to two days.
WRAP_SKEW = 2 * 86_400
LOOK_AROUND_SECONDS = 20.0

_T = TypeVar("_T")
_binding = threading.Lock()


@cache
def _sdk_loop() -> asyncio.AbstractEventLoop:
    """The SDK can sign a NIP-42 answer only once it is bound to an event loop, and then runs on no other."""
    import nostr_sdk as nostr

    loop: Any = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="nostr", daemon=True).start()
    nostr.uniffi_set_event_loop(loop)
    return loop


def start(work: Coroutine[Any, Any, _T]) -> Future[_T]:
    """Run anything that uses the SDK."""
    with _binding:
        return asyncio.run_coroutine_threadsafe(work, _sdk_loop())


@asynccontextmanager
async def _connected(config: Config) -> AsyncIterator[tuple["nostr.Client", "nostr.Keys"]]:
    import nostr_sdk as nostr

    check_host(urlsplit(config["relay"]).hostname or "")
    try:
        keys = nostr.Keys.parse(config["secret_key"])
        client = nostr.ClientBuilder().authenticator(nostr.SignerAuthenticator(keys)).build()
        try:
            await client.add_relay(nostr.RelayUrl.parse(config["relay"]))
            if not (await client.try_connect(TIMEOUT)).success:
                raise SourceError("The relay cannot be reached.")
            yield client, keys
        finally:
            await client.shutdown()
    except nostr.NostrSdkError as error:
        raise SourceError(f"The relay or the key was refused: {str(error)[:200]}") from None


def _tags(event: "nostr.Event", name: str) -> list[str]:
    return [
        values[1] for values in (tag.to_vec() for tag in event.tags()) if values[0] == name and values[1:]
    ]


async def _fetch(client: "nostr.Client", kind: int, tag: str, values: list[str]) -> list["nostr.Event"]:
    import nostr_sdk as nostr

    wanted = nostr.Filter.from_json(json.dumps({"kinds": [kind], f"#{tag}": values}))
    return await client.fetch_events(nostr.ReqTarget.auto([wanted]), TIMEOUT)


async def _channels(client: "nostr.Client", me: str) -> dict[str, str]:
    """The bot's channels, each with the other person if it is a direct one between two."""
    members = {
        channel: set(_tags(event, "p"))
        for event in await _fetch(client, MEMBERS, "p", [me])
        for channel in _tags(event, "d")
    }
    described = await _fetch(client, METADATA, "d", list(members)) if members else []
    direct = {
        channel for event in described if _tags(event, "t")[:1] == ["dm"] for channel in _tags(event, "d")
    }
    return {
        channel: "".join(people - {me}) if channel in direct and len(people) == 2 else ""
        for channel, people in members.items()
    }


async def listen(
    config: Config,
    since: int,
    accept: Callable[[Incoming], Awaitable[None]],
    go_on: Callable[[], Awaitable[bool]],
) -> None:
    """Hand over each message for the bot from `since` on, until `go_on` says no. One may come twice."""
    import nostr_sdk as nostr

    async with _connected(config) as (client, keys):
        me, notifications = keys.public_key().to_hex(), client.notifications()
        channels: dict[str, str] = {}

        async def subscribe(name: str, wanted: dict[str, object]) -> None:
            await client.subscribe(nostr.ReqTarget.auto([nostr.Filter.from_json(json.dumps(wanted))]), name)

        async def read() -> None:
            while notification := await notifications.next():
                if notification.is_new_event():
                    incoming = _incoming(config, keys, notification.event, channels, since)
                    if incoming:
                        await accept(incoming)

        await subscribe("direct", {"kinds": [GIFT_WRAP], "#p": [me], "since": since - WRAP_SKEW})
        reading = asyncio.create_task(read())
        try:
            while not reading.done() and await go_on():
                found = await _channels(client, me)
                joined = found.keys() - channels.keys()
                channels |= dict.fromkeys(channels, "") | found
                # The relay pushes a channel's events only to a subscription that names the channel.
                for channel in joined:
                    await subscribe(channel[:64], {"kinds": [CHAT], "#h": [channel], "since": since})
                await asyncio.wait([reading], timeout=LOOK_AROUND_SECONDS)
            if reading.done():
                reading.result()
        finally:
            reading.cancel()


def _incoming(
    config: Config, keys: "nostr.Keys", event: "nostr.Event", channels: dict[str, str], since: int
) -> Incoming | None:
    import nostr_sdk as nostr

    me, workspace = keys.public_key().to_hex(), urlsplit(config["relay"]).netloc.lower()
    if not event.verify():
        return None
    if event.kind().as_u16() == GIFT_WRAP:
        try:
            gift = nostr.UnwrappedGift.from_gift_wrap(keys, event)
        except nostr.NostrSdkError:
            return None
        rumor, sender = gift.rumor().ensure_id(), gift.sender().to_hex()
        # The rumor is unsigned, and may name any author. The seal around it is what the sender signed.
        genuine = rumor.author().to_hex() == sender != me and rumor.kind().as_u16() == DIRECT
        if not genuine or rumor.created_at().as_secs() < since:
            return None
        return Incoming(
            f"{sender}/{rumor.id().to_hex()}", workspace, sender, "direct", storable(rumor.content()), False
        )
    sender, channel = event.author().to_hex(), "".join(_tags(event, "h")[:1])
    direct = channels.get(channel) == sender
    if event.kind().as_u16() != CHAT or sender == me or not (direct or me in _tags(event, "p")):
        return None
    text = re.sub(r"^\s*(nostr:n\w+|@\S+)[\s:,]*", "", storable(event.content()))
    reply_to = {"channel": channel, "event": event.id().to_hex()}
    return Incoming(event.id().to_hex(), workspace, sender, channel, text, not direct, reply_to)


def send(config: Config, incoming: Incoming, text: str, private: bool) -> None:
    start(_send(config, incoming, text, private)).result()


async def _send(config: Config, incoming: Incoming, text: str, private: bool) -> None:
    import nostr_sdk as nostr

    to = incoming.reply_to
    async with _connected(config) as (client, keys):
        for part in parts(text, LIMIT):
            if not to or (private and incoming.shared):
                event = nostr.nip17_make_private_msg(keys, nostr.PublicKey.parse(incoming.sender), part)
            else:
                tags = [["h", to["channel"]], ["e", to["event"], "", "reply"], ["p", incoming.sender]]
                event = (
                    nostr.EventBuilder(nostr.Kind(CHAT), part)
                    .tags([*map(nostr.Tag.parse, tags)])
                    .finalize(keys)
                )
            output = await client.send_event(event)
            if not output.success:
                raise SourceError(f"The relay refused the reply: {' '.join(output.failed.values())[:200]}")
