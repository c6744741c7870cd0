"""Rival explanations worth testing."""

from collections.abc import Iterator

from investigations.connectors.tools import wording
from investigations.reasoners.analyst import axes, hints, misfire
from investigations.reasoners.analyst.picture import Picture
from investigations.reasoners.analyst.ranking import CHANGE_LEAD, CLOCK_SLACK, PLAUSIBLE, Ranking, Suspect
from investigations.verdict.answers import Axis, Hypothesis

MOST_SUSPECTS = 4
MOST_CHANGES = 2


def draft(ranking: Ranking) -> list[Hypothesis]:
    picture = ranking.picture
    if not picture.observations:
        return []
    tried = {claim(line.hypothesis) for line in picture.case.lines}
    drafted: dict[tuple[str, str, bool], Hypothesis] = {}
    for hypothesis in _candidates(ranking):
        drafted.setdefault(claim(hypothesis), hypothesis)
    return [hypothesis for key, hypothesis in drafted.items() if key not in tried]


def claim(hypothesis: Hypothesis) -> tuple[str, str, bool]:
    return hypothesis.axis, hypothesis.service, hypothesis.monitor_fault


def _candidates(ranking: Ranking) -> Iterator[Hypothesis]:
    picture = ranking.picture
    named = hints.named(picture)
    plausible = [suspect for suspect in ranking.suspects if suspect.score >= PLAUSIBLE]
    lead = plausible[0] if plausible else None
    for service in named:
        yield _about(ranking.of(service), ranking)
    for note in picture.case.guidance.notes:
        if note.check and hints.ran(note, picture) and hints.confirming(note.check, ranking):
            yield _about(ranking.of(note.check.service), ranking)
    if lead:
        yield _about(lead, ranking)
        yield from _other_axes(lead, picture)
        foretold = lead.service in named or hints.foretelling(lead, ranking)
        # Guidance called it, two sources confirm it, and the overviews show no rival that comes close.
        if foretold and len(lead.sources) >= 2 and ranking.margin(lead) >= 0.4:
            return
    if monitor := misfire.hypothesis(picture):
        yield monitor
    for suspect in plausible[:MOST_SUSPECTS]:
        yield _about(suspect, ranking)
    yield from _recent_changes(ranking)
    if picture.facts.service in picture.services and not monitor:
        yield _about(ranking.of(picture.facts.service), ranking)


def _about(suspect: Suspect, ranking: Ranking) -> Hypothesis:
    picture, name = ranking.picture, suspect.service
    if suspect.score < PLAUSIBLE:
        return Hypothesis(
            axis=Axis.CAPACITY if name == picture.facts.service else Axis.DEPENDENCY,
            service=name,
            statement=f"The trouble starts in {name}{' itself' if name == picture.facts.service else ''}.",
            decisive_test=f"{name}'s own metrics, spans or logs leave normal around the onset.",
            cites=[(picture.looks_at(name) or picture.observations)[0].id],
            note=hints.note_about(suspect, ranking),
        )
    diagnosis = axes.diagnoses(suspect, picture)[0]
    return Hypothesis(
        axis=diagnosis.axis,
        service=name,
        statement=diagnosis.statement,
        decisive_test=diagnosis.test,
        cites=[diagnosis.clue.cite, *([suspect.change[1].id] if suspect.change else [])],
        note=hints.note_about(suspect, ranking),
    )


def _other_axes(lead: Suspect, picture: Picture) -> Iterator[Hypothesis]:
    """The usual explanations for the leading service, where a reading can rule them out."""
    name, fitting = lead.service, {diagnosis.axis for diagnosis in axes.diagnoses(lead, picture)}
    if picture.feeds and not lead.change and Axis.CHANGE not in fitting:
        yield _after_change(name, "deploy or other change", picture.feeds[0].id)
    gauged = [seen for seen in picture.looks_at(name) if {*axes.RESOURCES} & {*seen.result.measured}]
    if gauged and Axis.CAPACITY not in fitting:
        yield Hypothesis(
            axis=Axis.CAPACITY,
            service=name,
            statement=f"{name} has run out of CPU, memory or another resource.",
            decisive_test=f"A resource metric of {name} leaves normal by the time that the symptom begins.",
            cites=[gauged[0].id],
        )


def _recent_changes(ranking: Ranking) -> Iterator[Hypothesis]:
    picture = ranking.picture
    near = [
        (change, seen)
        for change, seen in picture.changes
        if picture.onset - CHANGE_LEAD <= change.at <= picture.onset + CLOCK_SLACK
        and ranking.of(change.service).score < PLAUSIBLE
    ]
    for change, seen in sorted(near, key=lambda found: found[0].at, reverse=True)[:MOST_CHANGES]:
        yield _after_change(change.service, f"{change.kind} ({wording.code(change.ref)})", seen.id)


def _after_change(service: str, what: str, cite: str) -> Hypothesis:
    return Hypothesis(
        axis=Axis.CHANGE,
        service=service,
        statement=f"A {what} broke {service}.",
        decisive_test=f"{service} was changed shortly before the onset, and left normal afterwards.",
        cites=[cite],
    )
