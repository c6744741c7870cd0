"""The notes nearest to a text, for duplicate checks and similar-note panels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from accounts.actors import Actor
from accounts.models import Team
from memory.notes.models import NoteVersion
from memory.notes.recall.team_index import current_index
from memory.notes.rules import Status
from memory.search.embedding import Vectors, available_embedder
from memory.search.ranking import best


@dataclass(frozen=True)
class Neighbour:
    version: NoteVersion
    closeness: float | None  # The plain cosine, or None if either side has no vector.


def nearest(
    team: Team,
    text: str,
    *,
    vector: Vectors | None = None,
    statuses: Collection[str] = tuple(Status.values),
    limit: int = 10,
) -> list[Neighbour]:
    """Visible, current versions, nearest first. It sees the writes of the caller's own transaction.

    A caller who holds a lock passes `vector`, having embedded `text` before taking it.
    """
    embedder = available_embedder()
    if embedder is None:
        vector = None
    elif vector is None:
        vector = embedder.embed_one(text)
    with current_index(team, embedder) as held:
        index = held.index
        nearness = index.postings.match(text, held.having(*Status.values))
        if vector is not None:
            nearness = np.where(index.embedded, index.cosines(vector), nearness)
        slots = best(nearness, held.having(*statuses), limit)
        closeness = {held.version_ids[slot]: index.closeness(slot, vector) for slot in slots}
    visible = NoteVersion.objects.visible_to(Actor.system(team)).current().filter(status__in=statuses)
    versions = visible.select_related("note").in_bulk(closeness)
    return [Neighbour(versions[pk], cosine) for pk, cosine in closeness.items() if pk in versions]
