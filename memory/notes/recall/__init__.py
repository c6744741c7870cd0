from collections.abc import Sequence

from memory.notes.models import NoteVersion


def index_versions(versions: Sequence[NoteVersion]) -> None:
    """Called after each write of new versions, outside the action's own transaction."""
