"""What the run's observations show, put together. The analyst keeps no other state."""

from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from investigations.connectors.tools import requests
from investigations.connectors.tools.readings import Anomaly, ChangeEvent
from investigations.reasoners.case import Case
from investigations.verdict.evidence import Observation

SCANS: dict[str, requests.Request] = {
    "metrics": requests.ScanMetrics(),
    "traces": requests.ScanTraces(),
    "logs": requests.ScanLogs(),
}
INSPECTIONS = (requests.InspectMetrics, requests.InspectTraces, requests.InspectLogs)


def inspection(signal: str, service: str, metric: str | None = None) -> requests.Request:
    if signal == "metrics":
        return requests.InspectMetrics(service=service, metric=metric)
    return (
        requests.InspectTraces(service=service)
        if signal == "traces"
        else requests.InspectLogs(service=service)
    )


@dataclass(frozen=True)
class Sighting:
    """An anomaly, and the observation that shows it best."""

    anomaly: Anomaly
    observation: Observation

    @property
    def signal(self) -> str:
        return self.observation.result.signal


class Picture:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.facts = case.facts
        self.observations = list(case.observations.values())

    @cached_property
    def surveys(self) -> list[Observation]:
        """The scans and inspections: each gives an overview of one connector's signal."""
        return [
            seen
            for seen in self.observations
            if seen.request in SCANS.values() or isinstance(seen.request, INSPECTIONS)
        ]

    @cached_property
    def surveyed(self) -> set[str]:
        return {seen.result.signal for seen in self.surveys}

    @cached_property
    def sightings(self) -> list[Sighting]:
        found = [(0, anomaly, seen) for seen in self.surveys for anomaly in seen.result.elsewhere]
        for seen in self.surveys:
            closeness = 2 if isinstance(seen.request, requests.ServiceRequest) else 1
            found += [(closeness, anomaly, seen) for anomaly in seen.result.anomalies]
        best = {
            (seen.connector, anomaly.service, anomaly.signal, anomaly.direction): Sighting(anomaly, seen)
            for _, anomaly, seen in sorted(found, key=lambda item: item[0])
        }
        return [best[key] for key in sorted(best)]

    def looks_at(self, service: str) -> list[Observation]:
        """For each source that could judge the service, its closest reading."""
        looks = [seen for seen in self.surveys if service in seen.result.examined]
        looks.sort(key=lambda seen: isinstance(seen.request, requests.ServiceRequest))
        return list({seen.source: seen for seen in looks}.values())

    @cached_property
    def alert_reading(self) -> Observation | None:
        readings = [seen for seen in self.observations if seen.result.alerting]
        return max(readings, key=lambda seen: bool(seen.result.anomalies), default=None)

    @cached_property
    def symptom(self) -> Anomaly | None:
        """How the alerting signal left its normal, if it clearly did."""
        anomalies = self.alert_reading.result.anomalies if self.alert_reading else []
        return next((anomaly for anomaly in anomalies if anomaly.strength >= 0.2), None)

    @property
    def onset(self) -> datetime:
        return self.symptom.onset if self.symptom else self.facts.fired_at

    @cached_property
    def feeds(self) -> list[Observation]:
        return [seen for seen in self.observations if seen.result.signal == "changes"]

    @cached_property
    def changes(self) -> list[tuple[ChangeEvent, Observation]]:
        return [(change, seen) for seen in self.feeds for change in seen.result.changes]

    @cached_property
    def callees(self) -> dict[str, list[str]]:
        calls = {*self.case.guidance.calls, *(call for seen in self.surveys for call in seen.result.calls)}
        graph = defaultdict(list)
        for caller, callee in sorted(calls):
            if caller != callee:
                graph[caller].append(callee)
        return dict(graph)

    @cached_property
    def services(self) -> set[str]:
        """Every name that a reading or the call graph has used."""
        return {
            *self.callees,
            *(callee for callees in self.callees.values() for callee in callees),
            *(service for seen in self.observations for service in seen.result.examined),
            *(sighting.anomaly.service for sighting in self.sightings),
        }

    def paths_from(self, service: str) -> dict[str, list[str]]:
        """A shortest chain of calls to each service that this one depends on, itself included."""
        paths, waiting = {service: [service]}, deque([service])
        while waiting:
            caller = waiting.popleft()
            for callee in self.callees.get(caller, []):
                if callee not in paths:
                    paths[callee] = [*paths[caller], callee]
                    waiting.append(callee)
        return paths

    @cached_property
    def paths(self) -> dict[str, list[str]]:
        """From the alerting service."""
        return self.paths_from(self.facts.service) if self.facts.service else {}
