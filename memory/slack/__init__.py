"""Reading Slack, from an export archive or the Web API, into the same plain values."""

from .export import Export
from .values import Channel, Member, Message, SlackError, Source
from .web import WebApi

__all__ = ["Channel", "Export", "Member", "Message", "SlackError", "Source", "WebApi"]
