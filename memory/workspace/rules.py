"""What a scan may keep, and how it is worded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from memory.folders.records import MAX_BODY, Record, clip, one_line
from memory.screening import REDACTED, redact_secrets
from memory.slack import Channel, Member

REFRESH = timedelta(days=7)
RETRY = timedelta(minutes=30)
BUSIEST = 10
MAX_PROMPT = 8_000
ORGANIZATION = "organization"

_EMAIL = re.compile(r"(?:mailto:)?(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_NUMBER = re.compile(r"(?:tel:)?(?:[+(]|(?<![\d(+]))\(?\d(?:[ ().\-/\u00a0\u2010-\u2015]{0,3}\d){6,20}")
_NOT_A_PHONE = re.compile(r"\d{4}-\d\d-\d\d|(?:19|20)\d\d[-–/](?:19|20)\d\d|\d{1,3}(?:\.\d{1,3}){3}/\d\d?")


@dataclass(frozen=True)
class Found:
    """An entry as a scan wrote it."""

    title: str
    type: str
    description: str
    body: str
    evidence: str


def scrub(text: str) -> str:
    """Text without credentials, e-mail addresses or phone numbers. People put all three in topics."""
    text = _EMAIL.sub(REDACTED, redact_secrets(text))
    return _NUMBER.sub(lambda match: match[0] if _NOT_A_PHONE.fullmatch(match[0]) else REDACTED, text)


def may_read_messages(channel: Channel) -> bool:
    return channel.is_public and channel.is_member and not channel.is_shared and not channel.is_archived


def connector_entry(kind: str, name: str, facts: Mapping[str, str]) -> Found:
    body = "\n".join(
        [f"{name} is connected, as a {kind} connector.", *(f"- {k}: {v}" for k, v in facts.items())]
    )
    description = clip(one_line(f"The {kind} connector {name}"))
    return Found(name, "integration", description, clip(body, MAX_BODY), "Connector settings")


def slack_entry(company: str, channels: Sequence[Channel]) -> Found:
    ranked = sorted(channels, key=lambda channel: (-channel.member_count, channel.name))
    lines = [_line(f"#{channel.name}", channel.purpose or channel.topic) for channel in ranked]
    description = clip(f"The public Slack channels of {scrub(company)}")
    body = _listing("## Public channels", lines, MAX_BODY)
    return Found("slack", "integration", description, body, f"Slack listed {len(channels):,} public channels")


def organization_entry(
    company: str,
    about: str,
    people: Sequence[Member],
    channels: Sequence[Channel],
    messages: Mapping[str, int],
) -> Found:
    """`messages` counts each channel's recent messages by id. Where none were read, size stands in."""
    company = one_line(scrub(company))
    busiest = sorted(channels, key=lambda c: (-messages.get(c.id, 0), -c.member_count, c.name))[:BUSIEST]
    activity = [
        _line(
            f"#{c.name}",
            f"{messages[c.id]} recent messages" if messages.get(c.id) else f"{c.member_count} members",
        )
        for c in busiest
    ]
    opening = "\n\n".join(
        filter(
            None,
            [f"# {company}", clip(scrub(about), 1_000), _listing("## Busiest channels", activity, 3_000)],
        )
    )
    names = [_line(p.name, p.title) for p in sorted(people, key=lambda p: (not p.title, p.name.casefold()))]
    body = f"{opening}\n\n{_listing('## People', names, MAX_BODY - len(opening) - 2)}"
    description = clip(f"{company}: what it does, its people and its busiest channels")
    return Found(ORGANIZATION, ORGANIZATION, description, body, f"Slack listed {len(people):,} full members")


def about_from_channels(channels: Sequence[Channel]) -> str:
    """With no model, what the company does is whatever its company-wide channel says."""
    wide = [c for c in channels if re.fullmatch(r"general|company|about|announcements|all-[\w-]+", c.name)]
    said = [(c.name, text) for c in wide for text in (c.purpose, c.topic) if text]
    return "\n".join(f"From #{name}: {one_line(text)}" for name, text in said[:3])


def _line(name: str, detail: str) -> str:
    return clip(one_line(f"- {scrub(name)}: {scrub(detail)}" if detail else f"- {scrub(name)}"))


def _listing(heading: str, lines: Sequence[str], limit: int) -> str:
    kept, room = [heading], limit - len(heading) - 30
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*kept, f"…and {len(lines) - len(kept) + 1:,} more"])
        kept.append(line)
    return "\n".join(kept)


def prompt_text(entries: Sequence[Record], message: str) -> str:
    """The entries in at most MAX_PROMPT characters. Of a long one, lines that match the message go first."""
    if not entries:
        return ""
    asked = set(re.findall(r"\w{3,}", message.casefold()))
    room, sections = MAX_PROMPT, {}
    for left, entry in zip(
        range(len(entries), 0, -1), sorted(entries, key=lambda e: len(e.body)), strict=True
    ):
        share, text = room // left - 2, f"### {entry.description}\n{entry.body}"
        if len(text) > share:
            lines = text.splitlines()
            touched = [
                line for line in lines[1:] if asked.intersection(re.findall(r"\w{3,}", line.casefold()))
            ]
            text = "\n".join(dict.fromkeys([lines[0], *touched[:20], *lines[1:]]))
        sections[entry.name] = clip(text, max(share, 1))
        room -= len(sections[entry.name]) + 2
    return "\n\n".join(sections[entry.name] for entry in entries)[:MAX_PROMPT]
