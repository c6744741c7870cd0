"""Where guidance says to look first. It decides the order of the tests, and nothing about their result."""

import re
from collections.abc import Iterator
from datetime import timedelta

from investigations.connectors.tools.readings import Symptom as S
from investigations.connectors.tools.requests import Request
from investigations.connectors.tools.wording import listed
from investigations.reasoners.analyst.axes import IN_LOGS, IN_SPANS
from investigations.reasoners.analyst.picture import Picture, inspection
from investigations.reasoners.analyst.ranking import Clue, Ranking, Suspect
from investigations.reasoners.case import RecalledNote
from investigations.verdict.answers import Check

MOST_NAMED = 3
MOST_MENTIONED = 8
CLOSE_NOTE = 0.45
SAME_EPISODE = timedelta(hours=1)
# For the check of a learned note: causes before effects, so that a fault that recurs gives the same check.
STEADIEST = (
    *(S.CONTENTION, S.VOLUME, S.CPU, S.SATURATION, S.MEMORY, S.RESTARTS),
    *(S.NETWORK_TIME, S.OWN_TIME, S.FAILED_SPANS),
    *(S.BROKEN_SEQUENCE, S.ERROR_LOGS, S.MISSING_CALLS, S.ERRORS, S.LATENCY),
)


def asked_for(picture: Picture) -> list[str]:
    """The suspects that a person gave, spelled as the telemetry spells them."""
    known = {service.casefold(): service for service in sorted(picture.services)}
    suspects = picture.case.guidance.suspects
    return [name if name in picture.services else known.get(name.casefold(), name) for name in suspects]


def named(picture: Picture) -> list[str]:
    """Those suspects, then the services that other guidance mentions."""
    guidance, fired_at = picture.case.guidance, picture.facts.fired_at
    text = "\n".join([guidance.feedback, *guidance.instructions[::-1], *guidance.lessons])
    others = [
        *(
            s
            for note in guidance.notes[:1]
            if not note.check and note.closeness >= CLOSE_NOTE
            for s in note.services
        ),
        *(
            s
            for earlier in guidance.conclusions
            if abs(fired_at - earlier.at) < SAME_EPISODE
            for s in earlier.suspects[:1]
        ),
    ]
    others = [service for service in dict.fromkeys(others) if service in picture.services]
    return list(
        dict.fromkeys([*asked_for(picture), *mentioned(text, picture)[:MOST_MENTIONED], *others[:MOST_NAMED]])
    )


def mentioned(text: str, picture: Picture) -> list[str]:
    """The services that a text names, in its own order."""
    places = sorted(
        (found.start(), service)
        for service in picture.services
        if (found := re.search(rf"(?<![\w-]){re.escape(service)}(?![\w-])", text, re.IGNORECASE))
    )
    return [service for _, service in places]


def applied(picture: Picture) -> Iterator[str]:
    """What became of each kind of free text. It quotes none, since a lesson may later be withheld."""
    guidance = picture.case.guidance
    tested = {line.hypothesis.service for line in picture.case.lines}
    kinds = {
        "the feedback": [guidance.feedback] if guidance.feedback else [],
        "the lessons": guidance.lessons,
        "the instructions": guidance.instructions,
    }
    for kind, texts in kinds.items():
        names = [[name for name in mentioned(text, picture) if name in tested] for text in texts]
        first = list(dict.fromkeys(name for found in names for name in found))
        idle = [str(number) for number, found in enumerate(names, start=1) if not found]
        if first:
            yield f"From {kind}, the built-in analyst took only what to test first: {listed(first)}."
            if idle and texts is guidance.lessons:
                yield f"It could not apply lesson {listed(idle)} of the run record."
        elif texts:
            yield f"The built-in analyst could not apply {kind}: it follows only the names of services."


def signal_of(check: Check) -> str:
    return "traces" if check.signal in IN_SPANS else "logs" if check.signal in IN_LOGS else "metrics"


def request_for(check: Check, picture: Picture) -> Request:
    """An inspection of the service that has already shown the check's signal serves again, at no cost."""
    whole = inspection(signal_of(check), check.service)
    shown = (a.signal for seen in picture.surveys if seen.request == whole for a in seen.result.anomalies)
    return whole if check.signal in shown else inspection(signal_of(check), check.service, check.signal)


def confirming(check: Check, ranking: Ranking) -> Clue | None:
    """The clue that shows what the check expects."""
    direction = "down" if check.direction in ("down", "stops") else "up"
    clues = ranking.of(check.service).clues
    return next(
        (c for c in clues if (c.anomaly.signal, c.anomaly.direction) == (check.signal, direction)), None
    )


def ran(note: RecalledNote, picture: Picture) -> bool:
    made = [seen.request for seen in picture.surveys]
    return note.check is not None and request_for(note.check, picture) in made


def foretelling(suspect: Suspect, ranking: Ranking) -> RecalledNote | None:
    """The closest recalled note whose check describes this suspect's own trouble."""
    for note in ranking.picture.case.guidance.notes:
        clue = note.check and note.check.service == suspect.service and confirming(note.check, ranking)
        if clue and clue.decisive:
            return note
    return None


def note_about(suspect: Suspect, ranking: Ranking) -> str | None:
    """The id of the recalled note that pointed at this service, if one did."""
    picture = ranking.picture
    about = [
        note
        for note in picture.case.guidance.notes
        if note.check
        and note.check.service == suspect.service
        and ran(note, picture)
        and confirming(note.check, ranking)
    ]
    about += [
        note
        for note in picture.case.guidance.notes
        if not note.check and note.closeness >= CLOSE_NOTE and suspect.service in note.services
    ]
    note = foretelling(suspect, ranking) or next(iter(about), None)
    return note.id if note else None


def check_for(suspect: Suspect) -> Check | None:
    """What a later run can measure to see that this fault is back."""
    solid = [c.anomaly for c in suspect.clues if c.decisive and c.weight >= 0.4 * suspect.clues[0].weight]
    if not solid:
        return None
    anomaly = min(solid, key=lambda anomaly: STEADIEST.index(anomaly.symptom))
    return Check(service=suspect.service, signal=anomaly.signal, direction=anomaly.direction)
