"""Slack's members, channels and messages. Slack may leave out any field, so none is required."""

import html
import re
from dataclasses import dataclass
from typing import Any, Protocol, Self

# Every other subtype is the channel's own bookkeeping: joins, pins, topic changes and the like.
SPOKEN_SUBTYPES = {"", "bot_message", "file_share", "me_message", "thread_broadcast"}
REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
EMPHASIS = re.compile(r"(?<![\w*`])(```|[*_`])(?=\S)([^\n]{1,500}?)(?<=\S)\1(?![\w*`])")


class SlackError(ValueError):
    """Slack, or an export of it, could not be read in full. `code` is Slack's own, where it gave one."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Member:
    """Carries no contact details, so that nothing built on it can leak them."""

    id: str
    name: str
    title: str
    is_bot: bool
    is_guest: bool
    is_outsider: bool
    is_deleted: bool

    @property
    def is_full_member(self) -> bool:
        return not (self.is_bot or self.is_guest or self.is_outsider or self.is_deleted)

    @classmethod
    def parse(cls, data: dict[str, Any], team_id: str) -> Self:
        profile = _part(data, "profile")
        return cls(
            id=_text(data, "id"),
            name=_text(data, "real_name") or _text(profile, "real_name") or _text(data, "name"),
            title=_text(profile, "title"),
            is_bot=bool(data.get("is_bot") or data.get("is_app_user") or data.get("id") == "USLACKBOT"),
            is_guest=bool(data.get("is_restricted") or data.get("is_ultra_restricted")),
            is_outsider=bool(data.get("is_stranger")) or _text(data, "team_id") not in ("", team_id),
            is_deleted=bool(data.get("deleted")),
        )


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    purpose: str
    topic: str
    member_count: int
    is_public: bool
    is_member: bool
    """The app whose token was used is in the channel."""
    is_shared: bool
    """An outside organisation is in the channel, or has been invited."""
    is_archived: bool

    def is_called(self, name_or_id: str) -> bool:
        return name_or_id.strip().lstrip("#").casefold() in (self.name.casefold(), self.id.casefold())

    @classmethod
    def parse(cls, data: dict[str, Any]) -> Self:
        count, members = data.get("num_members"), data.get("members")
        return cls(
            id=_text(data, "id"),
            name=_text(data, "name"),
            purpose=plain_text(_text(_part(data, "purpose"), "value")),
            topic=plain_text(_text(_part(data, "topic"), "value")),
            member_count=count
            if isinstance(count, int)
            else len(members)
            if isinstance(members, list)
            else 0,
            is_public=not any(data.get(kind) for kind in ("is_private", "is_group", "is_im", "is_mpim")),
            is_member=bool(data.get("is_member")),
            is_shared=bool(data.get("is_ext_shared") or data.get("is_pending_ext_shared")),
            is_archived=bool(data.get("is_archived")),
        )


@dataclass(frozen=True)
class Message:
    ts: str
    """The message's id in its channel, and its time in Unix seconds."""
    user: str
    text: str
    """As a reader sees it, with no markup and no one's id."""
    is_bot: bool
    thread_ts: str

    @property
    def time(self) -> float:
        return float(self.ts)

    def link(self, channel: Channel) -> str:
        """Slack sends a signed-in reader on from here to their own workspace."""
        thread = f"?thread_ts={self.thread_ts}" if self.thread_ts not in ("", self.ts) else ""
        return f"https://slack.com/archives/{channel.id}/p{self.ts.replace('.', '')}{thread}"

    @classmethod
    def parse(cls, data: dict[str, Any]) -> Self | None:
        """None for what nobody said."""
        subtype, text, ts = _text(data, "subtype"), plain_text(_text(data, "text")), _text(data, "ts")
        if subtype not in SPOKEN_SUBTYPES or not text or not re.fullmatch(r"\d{1,12}(\.\d+)?", ts):
            return None
        user = _text(data, "user")
        is_bot = subtype == "bot_message" or bool(data.get("bot_id")) or user == "USLACKBOT"
        return cls(ts=ts, user=user, text=text, is_bot=is_bot, thread_ts=_text(data, "thread_ts"))


class Source(Protocol):
    """What an export and the Web API have in common. Each method returns everything or raises."""

    def members(self) -> list[Member]: ...

    def channels(self) -> list[Channel]:
        """Public channels only, archived ones included."""

    def history(self, channel: Channel) -> list[Message]:
        """Every message, with thread replies, oldest first."""


def plain_text(markup: str) -> str:
    return html.unescape(EMPHASIS.sub(r"\2", REFERENCE.sub(_reference, markup))).strip()


def _reference(match: re.Match[str]) -> str:
    target, label = match.groups()
    match target[0]:
        case "@":
            return "@someone"
        case "#":
            return f"#{label or 'channel'}"
        case "!":
            return label or f"@{target[1:].split('^')[0]}"
    return label or target


def _text(data: dict[str, Any], key: str) -> str:
    value = data.get(key)
    if not isinstance(value, str | int | float):
        return ""
    # JSON can spell characters that PostgreSQL cannot store.
    return re.sub("[\0\ud800-\udfff]", "", str(value))


def _part(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    return value if isinstance(value, dict) else {}
