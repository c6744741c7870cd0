"""Plays a scenario out, and writes it as a recording."""

import csv
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from investigations.connectors.recording import rows
from investigations.connectors.recording.generator.scenarios import Effect, Fault, Scenario
from investigations.connectors.recording.source import FILES

METRICS_FROM, EVENTS_FROM, UNTIL = -5400, -2100, 300
INSTANCES = ("a", "b", "c")
TRANSIT_MS = 1.5
USUAL_FAILURES = 0.002
USUAL_LEVELS = {"cpu": 0.25, "memory": 0.4, "pool": 0.15, "locks": 2.0, "payload": 4000.0}
WELL = Effect()


def write(folder: Path, scenario: Scenario) -> Path:
    play = Simulation(scenario)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "case.json").write_text(json.dumps(play.case(), indent=1))
    play.serve_requests()
    if "metrics" in scenario.signals:
        _write_csv(folder / FILES["metrics"], (*rows.METRIC_COLUMNS, "instance"), play.metrics())
    if "traces" in scenario.signals:
        _write_csv(folder / FILES["traces"], (*rows.SPAN_COLUMNS, "status"), play.spans)
    for signal, lines in (("logs", play.logs), ("changes", play.changes())):
        if signal in scenario.signals:
            (folder / FILES[signal]).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return folder


def _write_csv(path: Path, header: Iterable[str], body: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *body])


class Simulation:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.services = scenario, scenario.system.services
        self.random = random.Random(scenario.seed)
        self.fired_at = scenario.fired_at.timestamp()
        self.spans: list[tuple[object, ...]] = []
        self.logs: list[dict[str, Any]] = []
        bystanders = [name for name in list(self.services)[1:] if name != scenario.service]
        self.deployed, self.busy = self.random.sample(bystanders, 2) if scenario.distractions else ("", "")

    def case(self) -> dict[str, Any]:
        system, failing = self.scenario.system, bool(self.scenario.effect.failing)
        metric, scale = system.metrics["errors" if failing else "latency"]
        usual_ms = self._latency(system.entry, 0)
        threshold = 0.02 if failing else usual_ms * (1.04 if self.scenario.fault == Fault.MISFIRE else 1.5)
        summary = f"{'Error rate' if failing else 'Latency'} is high on {system.entry}"
        alert: dict[str, Any] = {"service": system.entry, "summary": summary}
        if self.scenario.fault != Fault.NONE:
            alert |= {"metric": metric, "threshold": float(f"{threshold * scale:.4g}")}
        return {
            "alert_time": self.scenario.fired_at.isoformat(),
            "alert": alert,
            "calls": [
                [name, callee] for name, service in self.services.items() for callee, _ in service.calls
            ],
        }

    def changes(self) -> Iterator[dict[str, Any]]:
        made = [(self.deployed, "deploy", "Update translations", 200)] if self.deployed else []
        if change := self.scenario.effect.change:
            made.append((self.scenario.service, *change, 40))
        for service, kind, summary, lead in made:
            ref = f"{self.random.getrandbits(28):07x}"
            yield {
                "timestamp": self.scenario.onset - lead,
                "service": service,
                "kind": kind,
                "ref": ref,
                "summary": summary,
            }

    def _at_work(self, name: str, time: float, instance: str | None = None) -> tuple[Effect, float]:
        """The fault's effect on a service, and its force. With no instance, the force is their mean."""
        if name != self.scenario.service:
            return WELL, 0.0
        effect, force = self.scenario.effect, self.scenario.force(time) * self.scenario.severity
        if effect.one_instance:
            force *= 1 / len(INSTANCES) if instance is None else instance == INSTANCES[0]
        return effect, force

    def _noise(self, width: float) -> float:
        return self.random.lognormvariate(0, width)

    # Metrics come from the expected values, since they stand for far more requests than are traced.

    def metrics(self) -> Iterator[tuple[object, ...]]:
        names = self.scenario.system.metrics
        for time in range(int(self.fired_at) + METRICS_FROM, int(self.fired_at) + UNTIL + 1, 60):
            for name in self.services:
                for quantity, value, instance in self._quantities(name, time):
                    metric, scale = names[quantity]
                    yield time, name, metric, f"{value * scale:.5g}", instance

    def _quantities(self, name: str, time: float) -> Iterator[tuple[str, float, str]]:
        for instance in INSTANCES:
            yield "latency", self._latency(name, time, instance) * self._noise(0.06), f"{name}-{instance}"
        yield "errors", min(1.0, (USUAL_FAILURES + self._failures(name, time)) * self._noise(0.12)), ""
        yield "traffic", self._rate(name) * self._noise(0.05), ""
        effect, force = self._at_work(name, time)
        for quantity, usual in USUAL_LEVELS.items():
            level = usual + (effect.levels.get(quantity, usual) - usual) * min(1.0, force)
            if name == self.busy and quantity == "cpu" and time >= self.fired_at - 420:
                level += 0.3
            level *= self._noise(0.01 if quantity == "memory" else 0.05)
            yield quantity, min(level, 1.0) if usual < 1 else level, ""

    def _rate(self, name: str) -> float:
        callers = [
            (c, share)
            for c, service in self.services.items()
            for callee, share in service.calls
            if callee == name
        ]
        return sum(self._rate(caller) * share for caller, share in callers) if callers else 120.0

    def _latency(self, name: str, time: float, instance: str | None = None) -> float:
        effect, force = self._at_work(name, time, instance)
        total = self.services[name].own_ms + effect.extra_ms * force
        for callee, share in self.services[name].calls:
            theirs, their_force = self._at_work(callee, time)
            total += share * (self._latency(callee, time) + TRANSIT_MS + theirs.transit_ms * their_force)
        return total

    def _failures(self, name: str, time: float, own: bool = True) -> float:
        """A service that fails silently reports nothing itself; its callers reject what it returns."""
        effect, force = self._at_work(name, time)
        succeeding = 1.0 if effect.silent and own else 1 - min(1.0, effect.failing * force)
        for callee, share in self.services[name].calls:
            succeeding *= 1 - share * self._failures(callee, time, own=False)
        return 1 - succeeding

    # Traces and logs come from requests played one by one.

    def serve_requests(self) -> None:
        time = self.fired_at + EVENTS_FROM
        while time < self.fired_at + UNTIL:
            self._serve(self.scenario.system.entry, f"{self.random.getrandbits(64):016x}", "", time)
            time += 60 / self.scenario.traces_a_minute * self.random.uniform(0.5, 1.5)

    def _serve(self, name: str, trace: str, parent: str, start: float) -> tuple[float, bool]:
        """Returns when the service answered, and whether its caller can use the answer."""
        service, span = self.services[name], self._span_id()
        effect, force = self._at_work(name, start, self.random.choice(INSTANCES))
        own, extra = (
            service.own_ms * self._noise(0.3) / 1000,
            effect.extra_ms * force * self._noise(0.25) / 1000,
        )
        self._log(start, name, "INFO", f"received {service.operation} id={trace[:8]}", trace)
        now = start + own / 2 + (0 if effect.in_query and service.table else extra)
        broken = self.random.random() < effect.failing * force
        quiet = broken and effect.silent
        if broken and not quiet:
            self._log(now, name, "ERROR", effect.complaint.format(id=self.random.randrange(10**6)), trace)
        if service.table and not broken:
            took = own / 4 + (extra if effect.in_query else 0)
            self._span(trace, self._span_id(), span, name, f"SELECT {service.table}", now, now + took)
            now += took
        for callee, share in service.calls:
            if not broken and self.random.random() < share:
                now, usable = self._call(name, callee, trace, span, now)
                broken = not usable
        now += own / (4 if service.table else 2)
        if not broken:
            self._log(now, name, "INFO", f"completed in {(now - start) * 1000:.0f} ms", trace)
        self._span(trace, span, parent, name, service.operation, start, now, failed=broken and not quiet)
        return now, not broken

    def _call(self, caller: str, callee: str, trace: str, parent: str, start: float) -> tuple[float, bool]:
        effect, force = self._at_work(callee, start)
        one_way = (TRANSIT_MS + effect.transit_ms * force) * self._noise(0.2) / 2000
        span = self._span_id()
        answered, usable = self._serve(callee, trace, span, start + one_way)
        end = answered + one_way
        self._span(trace, span, parent, caller, f"call {callee}", start, end, failed=not usable)
        if not usable:
            self._log(end, caller, "ERROR", f"no usable answer from {callee}", trace)
        return end, usable

    def _span_id(self) -> str:
        return f"{self.random.getrandbits(48):012x}"

    def _span(
        self,
        trace: str,
        span: str,
        parent: str,
        name: str,
        operation: str,
        start: float,
        end: float,
        failed: bool = False,
    ) -> None:
        timing = (f"{start:.5f}", f"{(end - start) * 1000:.2f}")
        self.spans.append((trace, span, parent, name, operation, *timing, "error" if failed else "ok"))

    def _log(self, time: float, name: str, level: str, message: str, trace: str) -> None:
        self.logs.append(
            {
                "timestamp": round(time, 5),
                "service": name,
                "level": level,
                "message": message,
                "trace_id": trace,
            }
        )
