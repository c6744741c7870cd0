"""One turn of a conversation, whatever it came through."""

from investigations.assistant.talking.session import Session
from investigations.assistant.talking.turn import respond

__all__ = ["Session", "respond"]
