"""Recall: the team's Active notes that best fit an alert."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.errors import Invalid, TooLarge
from accounts.models import Team
from accounts.planning import plans_kept
from accounts.rules import Perm
from memory.notes.models import Evidence, NoteVersion, Recall, TrackRecord
from memory.notes.models.recalls import verdict_counts
from memory.notes.reading import fixes_of
from memory.notes.recall import rules
from memory.notes.recall.search import Fit, Search
from memory.notes.recall.statements import written_once
from memory.notes.rules import Fix, Status, source_of
from memory.runs.actions import open_run
from memory.runs.models import Run
from memory.search.embedding import available_embedder

NOTICE = "These notes are hypotheses to verify against live evidence. They are not evidence themselves."
_NO_MODEL = "The embedding model is unavailable, so notes were matched by wording alone."
_CATCHING_UP = "Some notes are waiting to be indexed, and were matched by wording alone."


@dataclass(frozen=True)
class Recalled:
    version: NoteVersion
    fit: Fit
    track_record: TrackRecord
    fixes: Sequence[Fix] = ()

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

    @property
    def match(self) -> str:
        return "strong" if rules.is_strong(self.closeness, self.fit.share, self.fit.lead) else "weak"

    def as_json(self) -> dict[str, Any]:
        version: Any = self.version
        return {
            "id": str(version.note_id),
            "external_id": version.external_id or None,
            "version": version.number,
            "title": version.title,
            "category": version.category or None,
            "knowledge": version.knowledge,
            "score": round(self.score, 4),
            "closeness": None if self.closeness is None else round(self.closeness, 4),
            "match": self.match,
            "source": source_of(
                version.incident_key, version.alert_key, version.document_key, version.source_label
            ),
            "updated_at": version.updated_at.isoformat().replace("+00:00", "Z"),
            "flags": version.flags,
            "fixes": [{"text": fix["text"], "url": fix["url"] or None} for fix in self.fixes],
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
    search = Search(actor.team, text, embedder, vector, labels)
    fits = search.best(Status.ACTIVE, limit, with_near_ties=True)
    # Every process must put equal scores in the same order.
    results = sorted(
        _with_track_records(actor.team, fits),
        key=lambda result: (-round(result.score, 5), result.version.note_id),
    )[:limit]
    if run and not run.subject_is_private():
        _record(run, results, search.best(Status.PROPOSED, rules.SHADOW_LIMIT))
    caveat = _NO_MODEL if embedder is None else _CATCHING_UP if search.is_behind else ""
    return Answer(_with_fixes(actor, results), caveat)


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


def _verdict_counts(team: Team) -> QuerySet[Recall, Any]:
    return verdict_counts()


@plans_kept()
def _with_track_records(team: Team, fits: dict[Any, Fit]) -> list[Recalled]:
    records = {}
    if notes := [version.note_id for version in fits if version.was_recalled]:
        counts = written_once(_verdict_counts, team)
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT * FROM ({counts}) AS counts WHERE note = ANY(ARRAY(SELECT unnest(%s::uuid[])))",
                [notes],
            )
            records = {note: TrackRecord(*numbers) for note, *numbers in cursor.fetchall()}
    return [
        Recalled(version, fit, records.get(version.note_id, TrackRecord())) for version, fit in fits.items()
    ]


def _with_fixes(actor: Actor, results: list[Recalled]) -> list[Recalled]:
    later = defaultdict(list)
    if notes := [one.version.note_id for one in results if one.version.has_later_fixes]:  # type: ignore[attr-defined]
        for row in Evidence.objects.visible_to(actor).filter(note__in=notes, is_fix=True):
            row.team = actor.team
            later[row.note_id].append(row)
    return [replace(one, fixes=fixes_of(actor, one.version, later[one.version.note_id])) for one in results]


def _record(run: Run, results: list[Recalled], proposed: dict[NoteVersion, Fit]) -> None:
    matches = [(result.version, result.closeness, False) for result in results]
    matches += [
        (version, fit.closeness, True)
        for version, fit in proposed.items()
        if rules.is_shadow_match(fit.closeness, fit.wording, fit.scope)
    ]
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
