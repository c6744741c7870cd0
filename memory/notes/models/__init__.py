from memory.notes.models.evidence import Evidence
from memory.notes.models.index import IndexChange, IndexEntry
from memory.notes.models.notes import Note, NoteVersion, is_shown
from memory.notes.models.recalls import Recall, TrackRecord, Verdict, track_records
from memory.notes.models.reviews import ReviewRequest

__all__ = [
    "Evidence",
    "IndexChange",
    "IndexEntry",
    "Note",
    "NoteVersion",
    "Recall",
    "ReviewRequest",
    "TrackRecord",
    "Verdict",
    "is_shown",
    "track_records",
]
