"""Keeps a write-up to what the verdict allows, and writes one when no reasoner can."""

import re
from collections.abc import Collection, Sequence

from investigations.verdict.answers import Event, NoteReview, Status, Writeup
from investigations.verdict.citations import Observations, cited, is_cited
from investigations.verdict.evidence import BlindSpot, Obstacle
from investigations.verdict.lines import Line, Outcome, Verdict

_CERTAIN = re.compile(
    r"(?i)\b(?:the root cause (?:is|was)|root cause(?: identified|:)|confirmed (?:root )?cause)"
)


def plain_writeup(verdict: Verdict, lines: Sequence[Line], blind_spots: Sequence[BlindSpot] = ()) -> Writeup:
    lead = next((line for line in lines if line.id == verdict.line), None)
    if lead is None:
        read_nothing = verdict.outcome in (Outcome.COULD_NOT_INVESTIGATE, Outcome.BLOCKED)
        summary = why_unread(blind_spots) if read_nothing else "No cause was found."
    elif verdict.outcome == Outcome.ROOT_CAUSE:
        summary = lead.hypothesis.statement
    else:
        summary = f"Suspected, not confirmed: {lead.hypothesis.statement}"
    return Writeup(summary=summary, narrative=[], cause=verdict.line)


def why_unread(blind_spots: Sequence[BlindSpot], opening: str = "Nothing could be read") -> str:
    """Each connector's own reason, or that there is none."""
    reasons: dict[str, str] = {}
    for spot in sorted(blind_spots, key=lambda spot: spot.obstacle == Obstacle.NOT_COVERED):
        if spot.connector:
            named = spot.detail if spot.connector in spot.detail else f"{spot.connector}: {spot.detail}"
            reasons.setdefault(spot.connector, named)
    unconnected = {spot.signal for spot in blind_spots if spot.obstacle == Obstacle.NOT_CONNECTED}
    if not reasons and not unconnected >= {"metrics", "logs", "traces"}:
        return "The run ended before it had read any telemetry."
    if not reasons:
        return f"{opening}, because no connector for metrics, logs or traces is set up."
    return f"{opening}: {' '.join(reasons.values())}"


def overclaim(writeup: Writeup, verdict: Verdict, lines: Sequence[Line], alerting: str | None) -> str | None:
    """How a freely written summary goes beyond the verdict, if it does."""
    if writeup.cause != verdict.line:
        return f"`cause` must be {verdict.line or 'null'}."
    if verdict.outcome != Outcome.ROOT_CAUSE and _CERTAIN.search(writeup.summary):
        return "No root cause was established, so the summary must not announce one."
    if verdict.suspects and not _names(writeup.summary, verdict.suspects[0]):
        return f"The summary must name {verdict.suspects[0]}."
    for service in {line.hypothesis.service for line in lines} - {*verdict.suspects, alerting}:
        if _names(writeup.summary, service):
            return f"{service} was ruled out or never tested, so leave it out of the summary."
    return None


def _names(text: str, service: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(service)}(?![\w-])", text, re.IGNORECASE))


def checked_writeup(
    writeup: Writeup,
    verdict: Verdict,
    lines: Sequence[Line],
    observations: Observations,
    recalled: Collection[str],
) -> Writeup:
    if writeup.cause != verdict.line:
        return plain_writeup(verdict, lines)
    by_id = {line.id: line for line in lines}

    def honest(event: Event) -> Event:
        line = by_id.get(event.line or "")
        if line is None:
            return event
        if line.status == Status.REFUTED:
            return event.model_copy(update={"status": "ruled_out"})
        confirmed = verdict.outcome == Outcome.ROOT_CAUSE and line.id == verdict.line
        return event if confirmed else event.model_copy(update={"status": "suspected"})

    def proven(review: NoteReview) -> NoteReview:
        if is_cited(review, observations):
            return review
        return NoteReview(note=review.note, verdict="helped" if review.verdict == "helped" else "unused")

    timeline = [honest(event) for event in cited(writeup.timeline, observations)]
    timeline.sort(key=lambda event: event.at.timestamp() if event.at else float("inf"))
    return writeup.model_copy(
        update={
            "narrative": cited(writeup.narrative, observations),
            "timeline": timeline,
            "notes": [proven(review) for review in writeup.notes if review.note in recalled],
        }
    )


def remedy(spot: BlindSpot) -> str:
    if spot.obstacle == Obstacle.REFUSED:
        return f"Re-authorise the connector {spot.connector}, then rerun."
    return f"Add a connector that reads {spot.signal}, then rerun."
