"""Where a version stands on the way to activating itself."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from accounts.actors import Actor
from memory.incidents.models import AboutSubject, AlertLink
from memory.learning import rules
from memory.learning.models import Activation, Grade
from memory.notes.actions import change_status
from memory.notes.models import NoteVersion
from memory.notes.rules import Action


@dataclass(frozen=True)
class Standing:
    waits: str | None
    tally: rules.Tally
    own_source: frozenset[Hashable]
    """The grades that came from the note's own source."""


def standing(version: NoteVersion) -> Standing:
    lineage = list(NoteVersion.objects.filter(note=version.note_id).select_related("note"))
    grades = list(version.grades.counted().select_related("run__agent").order_by("created_at"))
    rows: list[AboutSubject] = [*lineage, *(grade.run for grade in grades)]
    incidents: dict[UUID | None, set[UUID]] = defaultdict(set)
    links = AlertLink.objects.filter(alert__in={row.alert_id for row in rows})
    for alert, incident in links.values_list("alert", "incident"):
        incidents[alert].add(incident)

    def about(row: AboutSubject) -> frozenset[Hashable]:
        return frozenset({row.incident_id, row.alert_id, *incidents[row.alert_id]} - {None})

    proposers = {earlier.agent_id for earlier in lineage}
    votes = []
    for grade in grades:
        agent = grade.run.agent
        independent = rules.is_independent(
            grade.run.agent_id,
            builtin=bool(agent and agent.is_builtin),
            trusted=bool(agent and agent.is_trusted),
            proposers=proposers,
        )
        votes.append(rules.Vote(grade.pk, grade.score, about(grade.run), independent))
    sources = frozenset().union(*map(about, lineage))
    return Standing(
        rules.why_it_waits(version.category, version.flags, lineage[0].note.type_changed),
        rules.tally(votes, sources),
        frozenset(vote.grade for vote in votes if vote.about & sources),
    )


@transaction.atomic
def add_grade(actor: Actor, version: NoteVersion, score: int, reason: str, method: str) -> None:
    """Record the actor's run's grade of a Proposed version, and activate it if that was the second."""
    assert actor.run_id
    Grade.objects.get_or_create(
        team=actor.team,
        version=version,
        run_id=actor.run_id,
        defaults={"score": score, "reason": reason, "method": method},
    )
    if score < rules.PASSING_GRADE or not actor.team.is_on("auto_activate"):
        return
    now = standing(version)
    if now.waits or not now.tally.pair:
        return
    # The reason names neither investigation, since either may turn private.
    reason = f"Two separate investigations graded it {rules.PASSING_GRADE} or more without having seen it."
    active = change_status(actor, version.note_id, Action.ACTIVATE, version.seen, reason=reason)
    first, second = now.tally.pair
    Activation.objects.create(
        team=actor.team,
        version=active,
        created_at=active.updated_at,
        first_id=str(first.grade),
        second_id=str(second.grade),
    )
