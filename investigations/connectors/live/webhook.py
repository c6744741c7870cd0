"""A signed webhook of the team's own."""

import hashlib
import hmac
import json
import time
import uuid

from investigations.connectors.live.base import Setting
from investigations.connectors.live.destinations import SENDS, Destination, Message

SIGNATURE_HEADER = "X-Opslore-Signature"
TIMESTAMP_HEADER = "X-Opslore-Timestamp"


def sign(secret: str, body: bytes, timestamp: str = "") -> str:
    message = timestamp.encode() + b":" + body if timestamp else body
    return hmac.new(secret.encode(), message, hashlib.sha256).hexdigest()


class Webhook(Destination):
    title = "Webhook"
    purpose = "Signed notifications to an address of yours"
    example_address = "https://hooks.example.com/opslore"
    takes = (
        Setting(
            "secret", "Signing secret", "The receiver checks signatures with it.", required=True, secret=True
        ),
        SENDS,
    )

    def check_quietly(self) -> str:
        return "Not tried, since that would post an event. Its Test button does."

    def test(self) -> str:
        self.deliver(Message(str(uuid.uuid4()), "test", "Test", "Opslore can post here.", ""))
        return "The address accepted a signed test event."

    def deliver(self, message: Message) -> None:
        fields = {name: getattr(message, name) for name in ("id", "event", "title", "text", "url")}
        body, now = json.dumps(fields | message.details).encode(), str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            TIMESTAMP_HEADER: now,
            SIGNATURE_HEADER: sign(self.values["secret"], body, now),
        }
        self.http.post(content=body, headers=headers)
