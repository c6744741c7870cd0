"""Reading a Slack workspace: its public channels, its full members, and the messages that may be read."""

import logging
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from memory import llm
from memory.slack import Channel, Message, SlackError, WebApi
from memory.workspace import rules
from memory.workspace.rules import Found

logger = logging.getLogger(__name__)

PROMPT = Path(__file__).parent / "prompts" / "company.md"
MAX_CHANNELS_READ = 50
MAX_MESSAGES = 100
RECENT = timedelta(days=30)
# The app was removed from the channel, or the channel went, since the list was read.
_GONE = ("not_in_channel", "channel_not_found")


def scan_slack(slack: WebApi) -> list[Found]:
    """The Organization entry and Slack's own. Raises SlackError rather than describe part of a workspace."""
    people = [member for member in slack.members() if member.is_full_member]
    channels = [channel for channel in slack.channels() if not channel.is_archived]
    if not people or not channels:
        raise SlackError(f"Slack listed no {'channels' if people else 'members'}.")
    readable = sorted(filter(rules.may_read_messages, channels), key=lambda channel: -channel.member_count)
    members = {person.id for person in people}
    messages = {
        channel.id: [message for message in _latest(slack, channel) if message.user in members]
        for channel in (readable[:MAX_CHANNELS_READ] if settings.KNOWLEDGE_SCAN_MESSAGES else ())
    }
    since = (timezone.now() - RECENT).timestamp()
    counts = {channel: sum(message.time >= since for message in said) for channel, said in messages.items()}
    listing = rules.slack_entry(slack.team_name, channels)
    about = _about_from_model(listing, messages) or rules.about_from_channels(channels)
    return [rules.organization_entry(slack.team_name, about, people, channels, counts), listing]


def _latest(slack: WebApi, channel: Channel) -> list[Message]:
    try:
        return slack.latest(channel, MAX_MESSAGES)
    except SlackError as error:
        if error.code in _GONE:
            return []
        raise


def _about_from_model(listing: Found, messages: dict[str, list[Message]]) -> str:
    if not llm.configured():
        return ""
    sample = "\n".join(rules.scrub(message.text)[:300] for said in messages.values() for message in said[:10])
    try:
        return llm.ask(
            str, PROMPT, {"channels": f"{listing.description}\n{listing.body}", "messages": sample}
        )
    except llm.ModelFailed as error:
        logger.warning("The scan describes the company without the model: %s", error)
        return ""
