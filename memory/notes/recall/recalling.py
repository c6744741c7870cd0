"""Recall: the team's Active notes that best fit an alert."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.errors import Invalid, TooLarge
from accounts.prepared import Prepared, argument, columns, instance, is_among
from accounts.rules import Perm
from memory.notes.models import Note, NoteVersion, Recall, TrackRecord, track_records
from memory.notes.recall import rules
from memory.notes.recall.team_index import TeamIndex, current_index
from memory.notes.rules import Status
from memory.runs.actions import open_run
from memory.runs.models import Run
from memory.search.embedding import Vectors, available_embedder
from memory.search.ranking import best

NOTICE = "These notes are hypotheses to verify against live evidence. They are not evidence themselves."
_NO_MODEL = "The embedding model is unavailable, so notes were matched by wording alone."
_CATCHING_UP = "Some notes are waiting to be indexed, and were matched by wording alone."

# How many notes beyond the limit track record may choose from, when that many are nearly tied.
_RUNNERS_UP = 20


@dataclass(frozen=True)
class Fit:
    """What the query adds to a note's score, part by part."""

    meaning: float
    wording: float
    scope: float
    closeness: float | None  # The plain cosine, or None without a vector.

    @property
    def total(self) -> float:
        return self.meaning + self.wording + self.scope


@dataclass(frozen=True)
class Recalled:
    version: NoteVersion
    fit: Fit
    track_record: TrackRecord

    @property
    def track_record_bonus(self) -> float:
        record = self.track_record
        return rules.track_record_bonus(record.recalled, record.helped, record.harmed)

    @property
    def score(self) -> float:
        return self.fit.total + self.track_record_bonus

    @property
    def parts(self) -> dict[str, float]:
        """What adds up to the score."""
        fit = self.fit
        return {
            "Meaning": fit.meaning,
            "Wording": fit.wording,
            "Scope": fit.scope,
            "Track record": self.track_record_bonus,
        }

    @property
    def closeness(self) -> float | None:
        return self.fit.closeness

    def as_json(self) -> dict[str, Any]:
        version = self.version
        return {
            "id": str(version.note_id),
            "external_id": version.note.external_id or None,
            "version": version.number,
            "title": version.title,
            "category": version.category or None,
            "knowledge": version.knowledge,
            "score": round(self.score, 4),
            "closeness": None if self.closeness is None else round(self.closeness, 4),
            "track_record": asdict(self.track_record),
        }


@dataclass(frozen=True)
class Answer:
    results: list[Recalled]
    caveat: str = ""

    @property
    def notice(self) -> str:
        return f"{NOTICE} {self.caveat}".strip()

    def as_json(self) -> dict[str, Any]:
        """The one shape that REST, MCP and the command line give."""
        return {"notice": self.notice, "results": [result.as_json() for result in self.results]}


def _check(actor: Actor, text: str, labels: Mapping[str, str], limit: int) -> None:
    actor.require(Perm.READ)
    actor.team.require_on("recall")
    if len(text.encode(errors="replace")) > rules.TEXT_BYTES:
        raise TooLarge(f"A recall text may be at most {rules.TEXT_BYTES // 1024} KB.")
    if not text.strip():
        raise Invalid.field("text", "Give the alert or question to recall notes for.")
    if not 1 <= limit <= rules.MAX_LIMIT:
        raise Invalid.field("limit", f"Ask for 1 to {rules.MAX_LIMIT} results.")
    if len(labels) > rules.MAX_LABELS:
        raise Invalid.field("labels", f"At most {rules.MAX_LABELS} are allowed.")


def recall(
    actor: Actor,
    text: str,
    *,
    labels: Mapping[str, str] | None = None,
    limit: int = rules.DEFAULT_LIMIT,
    run: Run | None = None,
) -> Answer:
    """The closest Active notes. For a run it records them, and the close Proposed ones as shadow matches."""
    labels = labels or {}
    _check(actor, text, labels, limit)
    embedder = available_embedder()
    vector = embedder.embed_one(text) if embedder else None
    recording = run is not None and not run.subject_is_private()
    for _ in range(3):
        with current_index(actor.team, embedder) as held:
            scored = _Scored(held, text, vector, labels)
            fits = scored.contenders(limit)
            shadows = scored.shadows() if recording else {}
            behind = bool((held.index.counted & ~held.index.embedded).any())
        results = _read_back(actor, fits)
        # One that is missing changed a moment ago. Go round again, for its new version or the next best.
        if len(results) == len(fits):
            break
        held.doubt(fits.keys() - {result.version.pk for result in results})
    # Every process must put equal scores in the same order.
    results = sorted(results, key=lambda result: (-round(result.score, 5), result.version.note_id))[:limit]
    if run and recording:
        _record(run, results, shadows)
    return Answer(results, _NO_MODEL if embedder is None else _CATCHING_UP if behind else "")


def recall_for_client(
    actor: Actor,
    text: str,
    *,
    labels: Mapping[str, str] | None = None,
    limit: int = rules.DEFAULT_LIMIT,
    run: str | None = None,
) -> dict[str, Any]:
    """`recall` as REST and MCP offer it, where a run is named by the caller's own key."""
    # A refused request must not open a run.
    _check(actor, text, labels or {}, limit)
    opened = open_run(actor, run) if run else None
    return recall(actor, text, labels=labels, limit=limit, run=opened).as_json()


class _Scored:
    """One query's scores for every version in a team's index."""

    def __init__(self, held: TeamIndex, text: str, vector: Vectors | None, labels: Mapping[str, str]) -> None:
        self.held, self.vector = held, vector
        self.parts = held.index.score(text, vector)
        self.scope = np.zeros_like(self.parts.wording)
        for part, bonus in rules.SCOPE_BONUS.items() if labels else ():
            self.scope[held.index.postings.tagged(rules.scope_tags(part, labels.values()))] += bonus
        self.totals = self.parts.meaning + self.parts.wording + self.scope

    def contenders(self, limit: int) -> dict[UUID, Fit]:
        """The best Active versions, and those so nearly tied that track record could lift them in."""
        slots = best(self.totals, self.held.index.counted, limit + _RUNNERS_UP)
        if len(slots) > limit:
            bar = self.totals[slots[limit - 1]] - rules.NEAR_TIE
            slots = [slot for slot in slots if self.totals[slot] > bar]
        return self._fits(slots)

    def shadows(self) -> dict[UUID, Fit]:
        fits = self._fits(best(self.totals, self.held.having(Status.PROPOSED), rules.SHADOW_LIMIT))
        return {
            pk: fit
            for pk, fit in fits.items()
            if rules.is_shadow_match(fit.closeness, fit.wording, fit.scope)
        }

    def _fits(self, slots: list[int]) -> dict[UUID, Fit]:
        return {
            self.held.version_ids[slot]: Fit(
                float(self.parts.meaning[slot]),
                float(self.parts.wording[slot]),
                float(self.scope[slot]),
                self.held.index.closeness(slot, self.vector),
            )
            for slot in slots
        }


@Prepared
def _active_versions() -> QuerySet[NoteVersion, Any]:
    """Which Active notes are visible depends on the team alone."""
    visible = NoteVersion.objects.visible_to(Actor.system(argument(1))).active()
    return visible.filter(is_among("pk", 2)).values_list(*columns(NoteVersion), *columns(Note, "note"))


def _read_back(actor: Actor, fits: dict[UUID, Fit]) -> list[Recalled]:
    """PostgreSQL has the last word on status and privacy."""
    versions = {}
    for row in map(iter, _active_versions(actor.team.pk, list(fits))):
        version = instance(NoteVersion, row)
        version.note = instance(Note, row)
        versions[version.pk] = version
    records = track_records(version.note_id for version in versions.values())
    return [
        Recalled(versions[pk], fit, records[versions[pk].note_id])
        for pk, fit in fits.items()
        if pk in versions
    ]


def _record(run: Run, results: list[Recalled], shadows: dict[UUID, Fit]) -> None:
    proposed = NoteVersion.objects.visible_to(Actor.system(run.team)).filter(status=Status.PROPOSED)
    matches = [(result.version, result.closeness, False) for result in results]
    matches += [(version, shadows[pk].closeness, True) for pk, version in proposed.in_bulk(shadows).items()]
    # In one order, so that two recalls for the same run cannot each wait for the other's rows.
    matches.sort(key=lambda match: match[0].pk)
    Recall.objects.bulk_create(
        [
            Recall(
                team_id=run.team_id,
                run=run,
                note_id=version.note_id,
                version=version,
                closeness=closeness,
                shadow=shadow,
            )
            for version, closeness, shadow in matches
        ],
        ignore_conflicts=True,
    )
