"""What kind of fault a suspect's clues describe, and which kinds no reading could have shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from investigations.connectors.tools import wording
from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst.picture import Picture
from investigations.reasoners.analyst.ranking import FAILURE, SLOWNESS, Clue, Suspect
from investigations.verdict.answers import Axis, Gap

RESOURCES = (S.CPU, S.MEMORY, S.SATURATION, S.RESTARTS)
IN_LOGS = (S.ERROR_LOGS, S.NEW_LOGS, S.BROKEN_SEQUENCE)
IN_SPANS = (S.OWN_TIME, S.FAILED_SPANS, S.MISSING_CALLS, S.NETWORK_TIME)

SETTINGS = re.compile(r"config|setting|\bflag|\benv\b|toggle", re.IGNORECASE)
LOCKS = re.compile(r"(?<![a-z])(dead)?lock|mutex|semaphore|contention|for update", re.IGNORECASE)
BAD_DATA = re.compile(
    r"pars(e|ing)\b|malformed|schema|deseriali|unmarshal|decod|corrupt|validation|constraint|duplicate key",
    re.IGNORECASE,
)
TENANTS = re.compile(r"tenant|customer|account|\borg", re.IGNORECASE)


@dataclass(frozen=True)
class Diagnosis:
    axis: Axis
    statement: str
    """Free of times and one-off names, since a note may be learned from it."""
    test: str
    clue: Clue
    """The clue that is particular to this kind of fault."""
    remedy: str


def diagnoses(suspect: Suspect, picture: Picture) -> list[Diagnosis]:
    """Every reading of the clues, the most specific first. Empty if there is no clue."""
    return list(_diagnoses(suspect, picture)) if suspect.clues else []


def _diagnoses(suspect: Suspect, picture: Picture) -> Iterator[Diagnosis]:
    name, best = suspect.service, suspect.clues[0]
    trouble = _trouble(suspect)

    def solid(*symptoms: S) -> Clue | None:
        clue = suspect.shows(*symptoms)
        return clue if clue and not clue.inherited_from and clue.weight >= 0.35 * best.weight else None

    def worded(pattern: re.Pattern[str], *symptoms: S) -> Clue | None:
        found = (clue for clue in suspect.telling if clue.anomaly.symptom in symptoms)
        return next((clue for clue in found if pattern.search(clue.anomaly.subject)), None)

    if suspect.change:
        change = suspect.change[0]
        setting = bool(SETTINGS.search(change.kind))
        what = "change of configuration" if setting else change.kind
        yield Diagnosis(
            Axis.CONFIGURATION if setting else Axis.CHANGE,
            f"After a {what}, {name} {trouble}.",
            f"{name}'s own telemetry leaves normal just after the change, and not before.",
            best,
            f"Review {change.kind} {wording.code(change.ref or change.summary)} "
            f"of {name}, and consider reverting it.",
        )
    if clue := solid(S.CONTENTION) or worded(LOCKS, S.OWN_TIME, *IN_LOGS):
        yield Diagnosis(
            Axis.CONTENTION,
            f"{name} {trouble} because its requests wait for a lock or another shared resource.",
            f"Waiting inside {name} rises with the symptom.",
            clue,
            f"Find what holds the lock or resource behind {_subject(clue)} in {name}.",
        )
    lone = next((clue for clue in suspect.telling if clue.anomaly.spread == "one"), None)
    tenant = lone if lone and TENANTS.search(lone.anomaly.instances[0]) else None
    if clue := solid(S.VOLUME) or worded(BAD_DATA, S.ERROR_LOGS) or tenant:
        yield Diagnosis(
            Axis.DATA,
            f"{name} {trouble} because of the data that it is given.",
            f"The size or validity of {name}'s input changes with the symptom.",
            clue,
            f"Find who sends {name} the input behind {_subject(clue)}, and what changed in it.",
        )
    if lone and not tenant:
        yield Diagnosis(
            Axis.INFRASTRUCTURE,
            f"{name} {trouble} on one instance, while its others are healthy.",
            f"One instance of {name} differs from the rest.",
            lone,
            f"Take {lone.anomaly.instances[0]} out of service and examine its host.",
        )
    if clue := solid(*RESOURCES):
        resource = {S.CPU: "CPU", S.MEMORY: "memory"}.get(clue.anomaly.symptom)
        short = f"short of {resource}" if resource else f"running out of room in {_subject(clue)}"
        short = "restarting" if clue.anomaly.symptom == S.RESTARTS else short
        demand = any(c.anomaly.symptom == S.TRAFFIC and c.anomaly.strength >= 0.4 for c in suspect.clues)
        effect = ", so it answers slowly" if suspect.shows(*SLOWNESS) else ""
        effect = effect or (", so it fails requests" if suspect.shows(*FAILURE) else "")
        yield Diagnosis(
            Axis.CAPACITY,
            f"{name} is {short}{' under a rise in demand' if demand else ''}{effect}.",
            f"{_subject(clue)} of {name} leaves normal by the time that the symptom begins.",
            clue,
            f"Find {'where the extra requests come from' if demand else f'what drives {_subject(clue)}'} "
            f"in {name}, and meanwhile give it more room or more instances.",
        )
    if clue := solid(S.NETWORK_TIME):
        yield Diagnosis(
            Axis.INFRASTRUCTURE,
            f"Calls to and from {name} lose time on the network, or before it picks them up.",
            f"Callers' spans grow while {name}'s own spans do not.",
            clue,
            f"Check the network of {name} on its way to "
            f"{wording.listed(clue.anomaly.peers) or 'its callers'}: "
            "packet loss, its node, any proxy or sidecar, and its accept queue.",
        )
    if clue := solid(S.HOST):
        yield Diagnosis(
            Axis.INFRASTRUCTURE,
            f"{name} {trouble} because its host is under strain.",
            f"{_subject(clue)} leaves normal by the time that the symptom begins.",
            clue,
            f"Look at what else runs on the host of {name}.",
        )
    if clue := worded(SETTINGS, S.ERROR_LOGS):
        yield Diagnosis(
            Axis.CONFIGURATION,
            f"{name} {trouble} because of a setting.",
            f"{name} starts to log errors about its configuration.",
            clue,
            f"Check the setting that {name} complains of in {_subject(clue)}.",
        )
    yield _unspecific(suspect, picture, trouble)


def _unspecific(suspect: Suspect, picture: Picture, trouble: str) -> Diagnosis:
    """The service is at fault, and nothing says why."""
    name, best, alerting = suspect.service, suspect.clues[0], picture.facts.service
    failing = best.anomaly.symptom in FAILURE
    remedy = (
        f"Read the code and the errors of {name} around {_subject(best)}."
        if best.sighting.signal != "metrics"
        else f"Look inside {name}: its logs, its limits and anything done to it lately."
    )
    test = (
        f"{name}'s {'failures are' if failing else 'extra time is'} its own, "
        "not passed up from a service that it calls."
    )
    if name != alerting:
        relation = f", which {alerting} depends on," if name in picture.paths else ""
        return Diagnosis(Axis.DEPENDENCY, f"{name}{relation} {trouble}.", test, best, remedy)
    return Diagnosis(Axis.DATA if failing else Axis.CAPACITY, f"{name} itself {trouble}.", test, best, remedy)


def _trouble(suspect: Suspect) -> str:
    clue = suspect.shows(S.OWN_TIME, S.FAILED_SPANS) or suspect.shows(*SLOWNESS, *FAILURE) or suspect.clues[0]
    subject = _subject(clue)
    return {
        S.OWN_TIME: f"is slow in {subject}",
        S.FAILED_SPANS: f"fails in {subject}",
        S.MISSING_CALLS: f"cuts requests short at {subject}",
        S.BROKEN_SEQUENCE: "cuts requests short",
        S.ERROR_LOGS: "fails requests",
        S.ERRORS: "fails requests",
    }.get(clue.anomaly.symptom, "answers slowly" if clue.anomaly.symptom in SLOWNESS else "behaves unusually")


def _subject(clue: Clue) -> str:
    return wording.code(clue.anomaly.subject)


def gaps(picture: Picture) -> list[Gap]:
    read = picture.surveyed
    measured = {symptom for seen in picture.surveys for symptom in seen.result.measured}
    needs = [
        (Axis.CHANGE, picture.feeds, "No record of deploys or commits could be read."),
        (
            Axis.CONFIGURATION,
            picture.feeds or "logs" in read,
            "No record of changes and no logs could be read.",
        ),
        (
            Axis.CAPACITY,
            measured & {*RESOURCES},
            "No metric of CPU, memory or another resource could be read.",
        ),
        (
            Axis.CONTENTION,
            read - {"metrics"} or S.CONTENTION in measured,
            "No traces, logs or wait metrics could be read.",
        ),
        (Axis.DEPENDENCY, picture.callees, "Nothing that could be read says which service calls which."),
        (
            Axis.DATA,
            "logs" in read or S.VOLUME in measured,
            "No logs or metrics of payload size could be read.",
        ),
        (
            Axis.INFRASTRUCTURE,
            "traces" in read or S.HOST in measured,
            "No traces or host metrics could be read.",
        ),
    ]
    return [Gap(axis=axis, reason=reason) for axis, possible, reason in needs if not possible]
