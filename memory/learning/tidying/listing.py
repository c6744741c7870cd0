"""List notes for review. Nothing here changes a note, and no result holds a count: notes can turn hidden."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.actors import Actor
from accounts.locks import lock_team
from accounts.models import Team
from accounts.rules import Perm
from memory.graph.lookup import departed
from memory.learning.models import Suggestion
from memory.learning.proposals.relations import relate
from memory.notes.models import NoteVersion, Recall, Verdict
from memory.notes.models.index import IndexEntry
from memory.notes.models.notes import VersionQuerySet
from memory.notes.rules import OPEN_TO_AUTOMATIC_CHANGE
from memory.screening.claims import Relation

Kind = Suggestion.Kind

DONE = "The list for review is up to date."
_CLOSE = 0.75
_NEIGHBOURS = 3
_BLOCK = 256


def near_duplicates(team: Team) -> str:
    found = []
    for pairs in _close_pairs(team):
        versions = NoteVersion.objects.in_bulk({pk for newer, older, _ in pairs for pk in (newer, older)})
        for newer, older, cosine in pairs:
            one, other = versions[newer], versions[older]
            if Relation.REPEAT in (relate(one, other, cosine), relate(other, one, cosine)):
                found.append(Suggestion(kind=Kind.NEAR_DUPLICATE, version_id=newer, other_id=older))
    return _publish(team, [Kind.NEAR_DUPLICATE], found)


def stale_notes(team: Team) -> str:
    since = timezone.now() - timedelta(days=settings.STALE_NOTE_DAYS)
    recalls = Recall.objects.counted().filter(note=OuterRef("note"), created_at__gte=since)
    helped = recalls.filter(verdict=Verdict.HELPED, run__is_void=False)
    stale = _live(team).active().filter(~Exists(helped), updated_at__lt=since)
    found = [
        Suggestion(kind=Kind.NOT_HELPFUL if recalled else Kind.NOT_RECALLED, version_id=pk)
        for pk, recalled in stale.values_list("pk", Exists(recalls))
    ]
    return _publish(team, [Kind.NOT_HELPFUL, Kind.NOT_RECALLED], found)


def departed_services(team: Team) -> str:
    now_called = departed(Actor.system(team))
    found = []
    for pk, services in _live(team).values_list("pk", "services") if now_called else ():
        names = {name: now_called[name.lower()] for name in services if name.lower() in now_called}
        if renamed := [f"{name} is now {present}" for name, present in names.items() if present]:
            found.append(Suggestion(kind=Kind.SERVICE_RENAMED, version_id=pk, detail=", ".join(renamed)))
        if gone := [name for name, present in names.items() if not present]:
            found.append(Suggestion(kind=Kind.SERVICE_GONE, version_id=pk, detail=", ".join(gone)))
    return _publish(team, [Kind.SERVICE_RENAMED, Kind.SERVICE_GONE], found)


def dismiss(actor: Actor, suggestion_id: UUID) -> None:
    """Take a note off the list, until it has a new version or the cause goes away and comes back."""
    actor.require(Perm.REVIEW)
    suggestion = Suggestion.objects.visible_to(actor).find(pk=suggestion_id)
    Suggestion.objects.filter(pk=suggestion.pk).update(dismissed=True)


def _live(team: Team) -> VersionQuerySet:
    return NoteVersion.objects.visible_to(Actor.system(team)).filter(status__in=OPEN_TO_AUTOMATIC_CHANGE)


def _close_pairs(team: Team) -> Iterator[list[tuple[UUID, UUID, float]]]:
    """Each version with the few closest that are older, a block at a time so that memory stays linear."""
    entries = IndexEntry.objects.filter(version__in=_live(team), model=settings.EMBEDDING_MODEL)
    ids, rows = [], []
    for pk, vector in entries.order_by("version__created_at").values_list("version", "vector").iterator():
        ids.append(pk)
        rows.append(np.array(vector, np.float32))
    vectors = np.array(rows, np.float32)
    for start in range(0, len(ids), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        pairs = []
        for position, row in enumerate(cosines, start):
            close = np.flatnonzero(row[:position] >= _CLOSE)
            for older in close[np.argsort(-row[close])[:_NEIGHBOURS]]:
                pairs.append((ids[position], ids[older], float(row[older])))
        yield pairs


@transaction.atomic
def _publish(team: Team, kinds: Collection[str], found: list[Suggestion]) -> str:
    lock_team(team, "suggestions")
    for suggestion in found:
        suggestion.team = team
    # One that is listed again keeps its row, and so stays dismissed.
    kept = Suggestion.objects.bulk_create(
        found,
        update_conflicts=True,
        unique_fields=["kind", "version", "other"],
        update_fields=["detail", "listed_at"],
        batch_size=1000,
    )
    oldest = min((suggestion.listed_at for suggestion in kept), default=timezone.now())
    Suggestion.objects.filter(team=team, kind__in=kinds, listed_at__lt=oldest).delete()
    return DONE
