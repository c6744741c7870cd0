"""A folder that replays an incident with no live system."""

from investigations.connectors.recording.files import RecordingError, RecordingTooLarge
from investigations.connectors.recording.source import Recording

__all__ = ["Recording", "RecordingError", "RecordingTooLarge"]
