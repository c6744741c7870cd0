"""Finding a team's notes by meaning and wording."""

from memory.notes.recall.indexing import index_versions, reindex
from memory.notes.recall.recalling import NOTICE, Answer, Recalled, recall, recall_for_client
from memory.notes.recall.similar import Neighbour, nearest

__all__ = [
    "NOTICE",
    "Answer",
    "Neighbour",
    "Recalled",
    "index_versions",
    "nearest",
    "recall",
    "recall_for_client",
    "reindex",
]
