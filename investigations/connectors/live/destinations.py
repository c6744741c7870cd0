"""What the connectors that carry notifications have in common."""

from dataclasses import dataclass, field
from typing import Any

from investigations.connectors.live.base import Live, Setting

INVESTIGATION, DIGEST = "investigation.finished", "digest"

SENDS = Setting(
    "sends",
    "Send",
    default="both",
    choices=(
        ("both", "Finished investigations and the daily digest"),
        (INVESTIGATION, "Finished investigations"),
        (DIGEST, "The daily digest of Needs you"),
        ("nothing", "Nothing"),
    ),
)


@dataclass(frozen=True)
class Message:
    # The same for every attempt, so that a receiver can drop a repeat.
    id: str
    event: str
    title: str
    text: str
    url: str
    details: dict[str, Any] = field(default_factory=dict)
    pagerduty_incident: str = ""


class Destination(Live):
    def wants(self, event: str) -> bool:
        return self.values["sends"] in ("both", event)

    def check_quietly(self) -> str:
        """As much of the test as posts nothing."""
        return self.test()

    def deliver(self, message: Message) -> None:
        """Send it once, or raise a `SourceError`."""
        raise NotImplementedError
