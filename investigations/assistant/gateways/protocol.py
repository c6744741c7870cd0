"""What every platform's module gives and takes."""

import re
import textwrap
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from investigations.connectors.http import Rejected
from memory.screening import storable

Config = Mapping[str, str]

MAX_PARTS = 5
SEND_WAITS = (1.0, 3.0)


class Unverified(Exception):
    """The request does not carry the platform's signature or secret."""


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    pattern: str
    expected: str
    secret: bool = True

    def accepts(self, value: str) -> bool:
        return bool(re.fullmatch(self.pattern, value, re.ASCII))


@dataclass(frozen=True)
class Incoming:
    """A message for the assistant."""

    event: str
    workspace: str
    # Empty when the platform does not say who wrote it.
    sender: str
    # The channel or thread. One person's conversations in two places are apart.
    place: str
    text: str
    # Whether anyone but the sender can see that place.
    shared: bool
    reply_to: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    """What to answer a webhook at once, and the message in it, if any."""

    answer: dict[str, Any] = field(default_factory=dict)
    incoming: Incoming | None = None


def text_at(data: Any, *path: str | int) -> str:
    """The text or number at a path in a platform's JSON, where any field may be missing or odd."""
    for key in path:
        try:
            data = data[key] if isinstance(data, dict | list) else None  # type: ignore[index]
        except (KeyError, IndexError, TypeError):
            return ""
    return storable(str(data)) if isinstance(data, str | int) and data is not False else ""


def parts(text: str, limit: int) -> list[str]:
    """The text in messages of at most `limit` characters, broken at line ends where it can be."""
    found = [""]
    for line in text.splitlines():
        for piece in textwrap.wrap(line, limit - 1) if len(line) >= limit else [line]:
            if len(found[-1]) + len(piece) + 1 > limit:
                found.append("")
            found[-1] += f"{piece}\n"
    found = [part.strip("\n") for part in found if part.strip()]
    return found if len(found) <= MAX_PARTS else [*found[: MAX_PARTS - 1], f"{found[MAX_PARTS - 1]}…"]


def patiently(send: Callable[[], object], also: tuple[int, ...] = ()) -> None:
    """Send again when the platform says that it took nothing. After a time-out it may have, so do not."""
    for wait in SEND_WAITS:
        try:
            send()
            return
        except Rejected as refusal:
            if refusal.status not in (429, 502, 503, *also):
                raise
        time.sleep(wait)
    send()
