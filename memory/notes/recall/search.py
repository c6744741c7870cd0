"""One statement that ranks a team's notes by meaning, wording and scope together, in pgvector."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet
from pgvector import SparseVector

from accounts.actors import Actor
from accounts.models import Team
from accounts.planning import plans_kept
from memory.notes.models import Evidence, NoteVersion, Recall
from memory.notes.recall import rules, statistics
from memory.notes.recall.statements import written_once
from memory.notes.rules import Status
from memory.search import wording
from memory.search.embedding import Embedder, Vectors

# Up to this many Active notes, every one is scored. A larger team's are shortlisted first: those whose
# vectors agree with the query's in the most signs, and those that hold its rarest terms.
SCANNED = 2000
BY_SIGNS = 150
BY_TERMS = 400
# How many notes beyond the limit track record may choose from, when that many are nearly tied.
RUNNERS_UP = 20

# The team's id is written out, so that a kept plan suits the team's size.
_SCORED = """
    SELECT version_id, note_id,
        CASE WHEN model = %(model)s THEN -(vector <#> %(meaning)s::halfvec) END AS meaning,
        -(wording <#> %(terms)s::sparsevec) AS worth, {scope} AS scope
    FROM notes_indexentry
    WHERE status = ANY(%(statuses)s) AND note_id NOT IN (SELECT unnest(%(hidden)s::uuid[]))
"""
_EVERY_NOTE = "{scored} AND team_id = '{team}'"
_SHORTLIST = """
    {scored} AND note_id = ANY(ARRAY(
        SELECT note_id FROM (
            SELECT note_id, signs <~> %(signs)s::varbit AS apart FROM notes_indexentry
            WHERE team_id = '{team}' AND status = ANY(%(statuses)s) AND model = %(model)s
            ORDER BY apart LIMIT {by_signs} + cardinality(%(hidden)s::uuid[])
        ) AS nearest
        WHERE note_id NOT IN (SELECT unnest(%(hidden)s::uuid[])) ORDER BY apart LIMIT {by_signs}
    ))
    UNION {scored} AND keys && %(rare)s::int[]
"""
_WITHOUT_A_VECTOR = " UNION {scored} AND team_id = '{team}' AND model <> %(model)s"
_RANKED = """
    WITH scored AS MATERIALIZED ({candidates}),
    scale (scale) AS (SELECT {scale}),
    weighed AS (
        SELECT *, least(worth / scale, 1)
            * CASE WHEN meaning IS NULL THEN {alone}::float8 ELSE {beside}::float8 END AS wording
        FROM scored, scale
    ),
    best AS (
        SELECT *, {order} AS total FROM weighed ORDER BY total DESC, note_id LIMIT %(limit)s + %(spare)s
    ),
    seen AS (
        SELECT shown.*, meaning, wording, best.scope AS scope_bonus, worth, scale, total,
            row_number() OVER (ORDER BY total DESC, best.note_id) AS place
        FROM best, LATERAL (SELECT * FROM ({visible}) AS visible WHERE id = best.version_id OFFSET 0) AS shown
        WHERE shown.status = ANY(%(statuses)s)
    )
    SELECT *,
        (SELECT coalesce(meaning, 0) + wording FROM seen WHERE place <= {runners_up}
            ORDER BY 1 DESC OFFSET {field_place} - 1 LIMIT 1) AS field,
        (SELECT -(vector <#> %(vector)s::halfvec) FROM notes_indexentry
            WHERE note_id = seen.note_id AND model = %(model)s) AS closeness
    FROM seen WHERE total > (SELECT min(total) FROM seen WHERE place <= %(limit)s) - {near_tie}
    ORDER BY place
"""


@dataclass(frozen=True)
class Fit:
    """What the query adds to a note's score, part by part."""

    meaning: float
    wording: float
    scope: float
    closeness: float | None  # The plain cosine, or None without a vector.
    share: float  # Of what the query's terms could earn, whatever other notes do.
    lead: float = 0.0  # Of its meaning and wording over the field's. A handful of notes have no field.

    @property
    def total(self) -> float:
        return self.meaning + self.wording + self.scope


def _visible(team: Team) -> QuerySet[NoteVersion]:
    """Which notes are visible depends on the team alone. The marks spare most results further queries."""
    return NoteVersion.objects.visible_to(Actor.system(team)).annotate(
        external_id=F("note__external_id"),
        **{f"{kind}_key": F(f"{kind}__key") for kind in ("incident", "alert", "document")},
        was_recalled=Exists(Recall.objects.filter(note=OuterRef("note"), shadow=False)),
        has_later_fixes=Exists(Evidence.objects.filter(note=OuterRef("note"), is_fix=True)),
    )


class Search:
    """One query against one team. Only its visible Active notes shape anyone's score."""

    def __init__(
        self,
        team: Team,
        text: str,
        embedder: Embedder | None,
        vector: Vectors | None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        asked = wording.query_weights(team.pk, text)
        names = list((labels or {}).values())
        self.tags = {part: rules.scope_keys(team.pk, part, names) for part in rules.SCOPE_BONUS if names}
        known = statistics.of_visible_notes(team, [*asked, *chain(*self.tags.values())])
        self.holders = known.holders
        model = embedder.name if embedder and vector is not None else None
        self.team, self.notes = team, known.entries.total()
        self.is_behind = known.entries.get(model or "?", 0) < self.notes
        worth = wording.by_rarity(asked, known.holders, self.notes)
        self.attainable = sum(worth.values()) or 1
        self.scale: float | None = None
        self.parameters: dict[str, Any] = {
            "model": model,
            "hidden": known.hidden,
            "spare": 0,
            "terms": SparseVector(worth, wording.DIMENSIONS).to_text(),
            "rare": _rarest([*asked, *self.tags.get("alerts", ())], known.holders),
            "floor": rules.CONVINCING_SHARE * self.attainable,
            **dict.fromkeys(("vector", "meaning", "signs")),
        }
        if model and vector is not None:
            mean = known.totals.get(model, 0) / (known.entries[model] + rules.CENTRING_PRIOR)
            centred = vector - rules.CENTRING * mean
            self.parameters |= {
                "vector": _as_text(vector),
                "meaning": _as_text(rules.MEANING * centred),
                "signs": "".join(map("01".__getitem__, (centred > 0).tolist())),
            }

    def best(self, status: str, limit: int, *, with_near_ties: bool = False) -> dict[NoteVersion, Fit]:
        """The first call sets the scale of wording, so that a later one cannot show in its scores."""
        parameters = self.parameters | {"spare": RUNNERS_UP * with_near_ties}
        return self._run([status], limit, "coalesce(meaning, 0) + wording + scope", parameters)

    def nearest(self, statuses: Collection[str], limit: int) -> dict[NoteVersion, Fit]:
        """By the plain cosine, or by wording where there is none."""
        plain = self.parameters | {"meaning": self.parameters["vector"]}
        return self._run(statuses, limit, f"coalesce(meaning, wording / {rules.WORDING_ALONE})", plain)

    @plans_kept()
    def _run(
        self, statuses: Collection[str], limit: int, order: str, parameters: dict[str, Any]
    ) -> dict[NoteVersion, Fit]:
        candidates = _EVERY_NOTE
        if self.notes > SCANNED and parameters["model"]:
            candidates = _SHORTLIST + (_WITHOUT_A_VECTOR if self.is_behind else "")
        # Comparing keys is the dearest part of a score, so names that no Active note has are left out.
        tags = {
            part: kept
            for part, keys in self.tags.items()
            if (kept := [key for key in keys if self.holders[key] or list(statuses) != [Status.ACTIVE]])
        }
        bonuses = (f"(keys && %({part})s::int[])::int * {rules.SCOPE_BONUS[part]}::float8" for part in tags)
        scored = _SCORED.format(scope=" + ".join(bonuses) or "0::float8")
        statement = _RANKED.format(
            candidates=candidates.format(scored=scored, by_signs=BY_SIGNS, team=self.team.pk),
            scale="%(scale)s::float8" if self.scale else "greatest(max(worth), %(floor)s) FROM scored",
            alone=rules.WORDING_ALONE,
            beside=rules.WORDING,
            order=order,
            runners_up=RUNNERS_UP,
            field_place=rules.FIELD_PLACE,
            near_tie=rules.NEAR_TIE,
            visible=written_once(_visible, self.team),
        )
        given = (
            parameters | tags | {"statuses": list(map(str, statuses)), "limit": limit, "scale": self.scale}
        )
        rows: list[Any] = list(NoteVersion.objects.raw(statement, given))
        self.scale = self.scale or (rows[0].scale if rows else parameters["floor"])
        return {
            row: Fit(
                row.meaning or 0,
                row.wording,
                row.scope_bonus,
                None if row.closeness is None else min(row.closeness, 1),
                row.worth / self.attainable,
                (row.meaning or 0) + row.wording - (row.field or 0),
            )
            for row in rows
        }


def _rarest(keys: Collection[int], holders: Mapping[int, int]) -> list[int]:
    chosen, held = [], 0
    for key in sorted(keys, key=lambda key: holders.get(key, 0)):
        held += holders.get(key, 0)
        if held > BY_TERMS:
            break
        chosen.append(key)
    return chosen


def _as_text(vector: Vectors) -> str:
    """Five decimals are all that half precision keeps, and are quicker to write than pgvector's own form."""
    return "[" + ",".join(map("%.5f".__mod__, vector.tolist())) + "]"
