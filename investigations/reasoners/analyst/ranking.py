"""Which service the evidence points at. Guidance plays no part here."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from investigations.connectors.tools.readings import Anomaly, ChangeEvent
from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst.picture import Picture, Sighting
from investigations.verdict.evidence import Observation

# For each symptom: its family, and how strongly it says that the fault is in this very service. Symptoms
# of one family tend to be one event seen twice, so only the best of each counts.
SYMPTOMS: dict[S, tuple[str, float]] = {
    S.CPU: ("resources", 0.85),
    S.SATURATION: ("resources", 0.8),
    S.CONTENTION: ("resources", 0.8),
    S.RESTARTS: ("resources", 0.8),
    S.MEMORY: ("resources", 0.6),
    S.VOLUME: ("resources", 0.6),
    S.HOST: ("resources", 0.3),
    S.TRAFFIC: ("resources", 0.2),
    S.OTHER: ("resources", 0.15),
    S.ERRORS: ("health", 0.75),
    S.LATENCY: ("health", 0.7),
    S.CALL_LATENCY: ("health", 0.05),
    S.NETWORK_TIME: ("time", 0.9),
    S.OWN_TIME: ("time", 0.8),
    S.FAILED_SPANS: ("failures", 0.9),
    S.MISSING_CALLS: ("failures", 0.6),
    S.BROKEN_SEQUENCE: ("logs", 0.75),
    S.ERROR_LOGS: ("logs", 0.55),
    S.NEW_LOGS: ("logs", 0.3),
}
SLOWNESS = frozenset({S.LATENCY, S.CALL_LATENCY, S.OWN_TIME, S.NETWORK_TIME})
FAILURE = frozenset({S.ERRORS, S.FAILED_SPANS, S.MISSING_CALLS, S.BROKEN_SEQUENCE, S.ERROR_LOGS})
# What a caller shows, and what in a service that it depends on would account for it.
PASSED_UP: dict[S, frozenset[S]] = {
    S.LATENCY: frozenset({S.LATENCY, S.OWN_TIME, S.NETWORK_TIME}),
    S.CALL_LATENCY: frozenset({S.LATENCY, S.OWN_TIME, S.NETWORK_TIME}),
    S.SATURATION: frozenset({S.OWN_TIME, S.NETWORK_TIME}),
    S.ERRORS: FAILURE | {S.LATENCY, S.OWN_TIME, S.NETWORK_TIME},  # A caller fails when it stops waiting.
    S.ERROR_LOGS: FAILURE | {S.OWN_TIME, S.NETWORK_TIME},
    S.BROKEN_SEQUENCE: frozenset({S.ERRORS, S.FAILED_SPANS, S.OWN_TIME, S.NETWORK_TIME}),
    S.MISSING_CALLS: FAILURE | {S.OWN_TIME, S.NETWORK_TIME},
}
SLOW_WORDS = re.compile(r"latenc|slow|duration|response.?time|p9\d", re.IGNORECASE)
FAILURE_WORDS = re.compile(r"error|fail|availab|5xx|success|exception", re.IGNORECASE)

CHANGE_LEAD = timedelta(minutes=15)
CLOCK_SLACK = timedelta(seconds=90)
TELLING = 0.2
"""The weight from which a clue is worth citing."""
PLAUSIBLE = 0.1
"""The score from which a service is worth a hypothesis."""


@dataclass(frozen=True)
class Clue:
    sighting: Sighting
    weight: float
    decisive: bool
    """A clear change, at the right time, that is the service's own."""
    inherited_from: Sighting | None = None
    """The anomaly, in a service that this one depends on, that accounts for most of it."""

    @property
    def anomaly(self) -> Anomaly:
        return self.sighting.anomaly

    @property
    def cite(self) -> str:
        return self.sighting.observation.id


@dataclass(frozen=True)
class Suspect:
    service: str
    score: float = 0.0
    clues: tuple[Clue, ...] = ()
    """Weightiest first."""
    change: tuple[ChangeEvent, Observation] | None = None
    """Its last change shortly before its trouble began."""

    @property
    def telling(self) -> list[Clue]:
        return _telling(self.clues)

    @property
    def onset(self) -> datetime:
        return min(clue.anomaly.onset for clue in self.telling)

    @property
    def sources(self) -> set[tuple[str, str]]:
        """The runtime sources that decisively show it."""
        return {clue.sighting.observation.source for clue in self.clues if clue.decisive}

    def shows(self, *symptoms: S) -> Clue | None:
        return next((clue for clue in self.telling if clue.anomaly.symptom in symptoms), None)


class Ranking:
    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._below: dict[str, set[str]] = {}
        self._sightings = [
            s for s in picture.sightings if s.anomaly.symptom != S.TRAFFIC or s.anomaly.direction == "up"
        ]
        clues = defaultdict(list)
        for sighting in self._sightings:
            clues[sighting.anomaly.service].append(self._clue(sighting))
        suspects = [self._suspect(service, own) for service, own in clues.items()]
        self.suspects = sorted(suspects, key=lambda suspect: (-suspect.score, suspect.service))

    def of(self, service: str) -> Suspect:
        return next((suspect for suspect in self.suspects if suspect.service == service), Suspect(service))

    def rival_of(self, service: str) -> Suspect | None:
        return next((suspect for suspect in self.suspects if suspect.service != service), None)

    def margin(self, suspect: Suspect) -> float:
        """How far ahead of every other service it is: 1 with no rival, 0 or less if it is not ahead."""
        rival = self.rival_of(suspect.service)
        return 1 - (rival.score if rival else 0) / suspect.score if suspect.score else 0.0

    def _suspect(self, service: str, clues: list[Clue]) -> Suspect:
        clues.sort(key=lambda clue: -clue.weight)
        proven = any(clue.decisive and clue.anomaly.symptom in (S.OWN_TIME, S.FAILED_SPANS) for clue in clues)
        if service == self.picture.facts.service and not proven:
            # The symptom confirms a cause only once traces have shown that it arises here.
            clues = [
                replace(c, decisive=False) if c.anomaly.symptom in (S.LATENCY, S.ERRORS) else c for c in clues
            ]
        families: dict[str, float] = {}
        for clue in clues:
            families.setdefault(SYMPTOMS[clue.anomaly.symptom][0], clue.weight)
        score = 1 - math.prod(1 - weight for weight in families.values())
        onset = min(clue.anomaly.onset for clue in _telling(clues))
        before = [
            (change, seen)
            for change, seen in self.picture.changes
            if change.service == service and onset - CHANGE_LEAD <= change.at <= onset + CLOCK_SLACK
        ]
        change = max(before, key=lambda found: found[0].at, default=None)
        if change and not clues[0].inherited_from:
            # A change makes trouble of its own more telling, and is nothing without it.
            score += 0.5 * score * (1 - score)
        return Suspect(service, score, tuple(clues), change)

    def _clue(self, sighting: Sighting) -> Clue:
        anomaly = sighting.anomaly
        share, source = self._inherited(sighting)
        weight = (
            anomaly.strength
            * SYMPTOMS[anomaly.symptom][1]
            * self._cost(sighting)
            * self._timing(anomaly)
            * self._wording(anomaly)
            * self._reach(anomaly.service)
            * (1 - 0.85 * share)
        )
        own = share < 0.5 and SYMPTOMS[anomaly.symptom][1] >= 0.5
        decisive = own and weight >= TELLING and anomaly.strength * self._timing(anomaly) >= 0.35
        return Clue(sighting, weight, decisive, source if share >= 0.5 else None)

    def _cost(self, sighting: Sighting) -> float:
        """Extra time and errors count by what they cost requests, against the worst case of their kind."""
        anomaly, alerting = sighting.anomaly, self.picture.facts.service
        others = [s.anomaly for s in self._sightings if s.observation.source == sighting.observation.source]
        if anomaly.symptom in (S.OWN_TIME, S.NETWORK_TIME):
            worst = max((a.now - a.normal) * a.strength for a in others if a.symptom in SLOWNESS)
            return min(1.0, 1.15 * ((anomaly.now - anomaly.normal) / worst) ** 0.15)
        if anomaly.symptom not in (S.LATENCY, S.ERRORS):
            return 1.0
        if anomaly.service == alerting:
            # This is the thing to be explained. It points at the service only for want of anything better.
            return 0.55 if len(self.picture.paths) > 1 else 1.0
        alike = [a for a in others if a.symptom == anomaly.symptom and a.service != alerting]
        worst = max(a.impact * self._timing(a) * min(1.0, 2 * a.strength) for a in alike)
        return min(1.0, (anomaly.impact / worst) ** 0.6) if worst else 1.0

    def _timing(self, anomaly: Anomaly) -> float:
        """Full weight for what began with the symptom or, failing that, just before the alert."""
        picture = self.picture
        if anomaly.onset > picture.facts.fired_at + timedelta(seconds=30):
            return 0.5
        # What fills up slowly may begin long before it hurts.
        if anomaly.shape in ("ramp", "steady_climb") and anomaly.symptom not in (S.TRAFFIC, S.OTHER):
            return 1.0
        early = (min(picture.onset, picture.facts.fired_at) - anomaly.onset).total_seconds()
        allowed = 360 if picture.symptom else 660
        return max(0.3, min(1.0, 1 - (early - allowed) / 600))

    def _wording(self, anomaly: Anomaly) -> float:
        """Slowness is a poor explanation for an alert about errors, and the other way round."""
        wanted = complaint(self.picture)
        return 0.5 if wanted and anomaly.symptom in (SLOWNESS | FAILURE) - wanted else 1.0

    def _reach(self, service: str) -> float:
        picture = self.picture
        if service in picture.paths or len(picture.paths) < 2:
            return 1.0
        # Sampled traces miss rare calls, so a service that is absent from the graph is not far away.
        mapped = service in picture.callees or any(service in callees for callees in picture.callees.values())
        return 0.5 if mapped else 0.8

    def _inherited(self, sighting: Sighting) -> tuple[float, Sighting | None]:
        """How much of an anomaly is accounted for by a service that its own depends on, and by what."""
        anomaly = sighting.anomaly
        causes = PASSED_UP.get(anomaly.symptom, frozenset())
        below = self._dependencies(anomaly.service)
        best: tuple[float, Sighting | None] = (0.0, None)
        for other in self._sightings:
            cause = other.anomaly
            if (
                cause.symptom == S.CPU
                and anomaly.symptom == S.NETWORK_TIME
                and anomaly.peers == [cause.service]
            ):
                # A caller that is starved of CPU is slow to read its answers, which looks like network time.
                return cause.strength * self._timing(cause), other
            if cause.symptom not in causes or cause.service not in below:
                continue
            if anomaly.service in self._dependencies(cause.service) and cause.impact <= anomaly.impact:
                continue  # They call each other, and this one is the worse.
            if cause.onset > anomaly.onset + timedelta(minutes=5):
                continue
            if cause.symptom == anomaly.symptom and cause.symptom in (S.LATENCY, S.ERRORS):
                share = min(1.0, 1.5 * cause.impact / anomaly.impact) if anomaly.impact else 0.0
                share *= min(1.0, 2 * cause.strength)
            else:
                share = cause.strength * min(1.0, SYMPTOMS[cause.symptom][1] / 0.8) * self._timing(cause)
            # Of equal explanations, the deepest is the one to name.
            if share > best[0] or (
                share == best[0] > 0
                and best[1]
                and cause.service in self._dependencies(best[1].anomaly.service)
            ):
                best = (share, other)
        return best

    def _dependencies(self, service: str) -> set[str]:
        if service not in self._below:
            known = self.picture.paths_from(service) if self.picture.callees else self._guessed_below(service)
            self._below[service] = set(known) - {service}
        return self._below[service]

    def _guessed_below(self, service: str) -> set[str]:
        """With no call graph, the slow services that it may be waiting for.

        A caller's time includes its callee's, so it is normally the slower of the two. The alerting service
        may also call one that is slower for only some requests, and then suffers less than that one does.
        """
        slow = [s.anomaly for s in self._sightings if s.anomaly.symptom == S.LATENCY]
        alerting = service == self.picture.facts.service
        return {
            other.service
            for own in slow
            for other in slow
            if own.service == service
            and own.signal == other.signal
            and (ratio := (other.now - other.normal) / ((own.now - own.normal) or math.inf)) >= 0.4
            and (other.normal < own.normal or (alerting and ratio > 1.2))
        }


def complaint(picture: Picture) -> frozenset[S] | None:
    """Whether the alert is about slowness or about failure, by its words or else by its measured signal."""
    monitor = picture.facts.monitor
    words = " ".join([picture.facts.summary, (monitor.metric or "") if monitor else ""])
    slow, failing = bool(SLOW_WORDS.search(words)), bool(FAILURE_WORDS.search(words))
    if slow == failing and picture.alert_reading:
        moved = {
            anomaly.symptom for anomaly in picture.alert_reading.result.anomalies if anomaly.strength >= 0.5
        }
        slow, failing = S.LATENCY in moved, S.ERRORS in moved
    return None if slow == failing else SLOWNESS if slow else FAILURE


def _telling(clues: "list[Clue] | tuple[Clue, ...]") -> list[Clue]:
    """Those worth citing, and always the best."""
    return [clue for clue in clues if clue.weight >= TELLING or clue is clues[0]]
