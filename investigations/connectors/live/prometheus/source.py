"""Prometheus, and whatever speaks its API: Mimir, Thanos, VictoriaMetrics."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Any

from investigations.connectors.http import Rejected, ReplyTooLarge
from investigations.connectors.live import naming
from investigations.connectors.live.base import (
    CREDENTIAL,
    TENANT,
    USER_NAME,
    Live,
    Setting,
    expecting,
    listed,
)
from investigations.connectors.live.prometheus import catalogue
from investigations.connectors.live.promql import check_label, is_name, one_of, quoted, read_expression
from investigations.connectors.live.queries import Query, customised, finite, parse_queries, run_all
from investigations.connectors.tools.failures import NotCovered
from investigations.connectors.tools.sources import Fetched, Focus, Series, Window

POINTS = 360
MAX_SERVICES = 80
# A metric with more instances than this is read for each service as a whole.
MAX_INSTANCES = 150
MAX_MONITOR_SERIES = 50
INSTANCE_LABELS = ("pod", "instance")

Labels = dict[str, str]


@dataclass(frozen=True)
class Grid:
    """The times at which a window is read."""

    start: float
    end: float
    step: float
    interval: float


class Prometheus(Live):
    title = "Prometheus"
    purpose = "Metrics, also from Mimir, Thanos and VictoriaMetrics"
    example_address = "http://prometheus:9090"
    takes = (
        CREDENTIAL,
        USER_NAME,
        TENANT,
        Setting(
            "service_label",
            "Service label",
            "The label that names a service. Left empty, it is worked out from each alert.",
            advanced=True,
            check=check_label,
        ),
        Setting(
            "queries",
            "Queries",
            "One a line, such as: pool_used = max by ($by) (db_pool_used{$filter}). "
            "The name of a built-in query replaces it, or removes it if nothing follows the sign.",
            multiline=True,
            advanced=True,
            check=parse_queries,
        ),
    )

    @expecting("Prometheus")
    def test(self) -> str:
        now = time.time()
        focus = Focus(fired_at=now, window=Window(now - 900, now))
        names = self._names(focus.window)
        if not names:
            return "Connected, but the server holds no metrics for the last 15 minutes."
        fetched = self.series(focus.window, focus)
        problems = [line.removeprefix("# ") for line in fetched.query.splitlines() if line.startswith("#")]
        services = listed("service", (series.service for series in fetched.items))
        signals = listed("signal", (series.metric for series in fetched.items), most=100)
        return " ".join(
            [f"Found {len(names):,} metrics and {services}. A run would read {signals}.", *problems]
        )

    @expecting("Prometheus")
    def series(self, window: Window, focus: Focus) -> Fetched[Series]:
        names = self._names(window)
        if not names:
            raise NotCovered("The server holds no metrics for that time.")
        expression = read_expression(focus.expression)
        alerting = [*(expression.metrics if expression else ()), *([focus.metric] if focus.metric else ())]
        labels = self._service_labels(focus)
        own = self._names(window, f"{labels[0]}={quoted(focus.service)}") if focus.service else set()
        chosen = catalogue.choose(names, alerting, own)
        fixed = [query for query in catalogue.FIXED if query.needs in names]
        stored = [*(catalogue.counted(family, names) for family in chosen), *(query.needs for query in fixed)]
        environment = naming.same_environment(focus.labels)
        census = self._census(stored, labels, environment, window)
        types = self._types()
        found = [
            query
            for family, metric in zip(chosen, stored, strict=False)
            for query in catalogue.queries_for(
                family, names, types.get(family, ""), {label for row, _ in census[metric] for label in row}
            )
        ]
        grid = self._grid(window, stored[0] if stored else "up")
        queries = [
            _filled(replace(query, service_labels=query.service_labels or labels), census, focus, grid)
            for query in customised([*found, *fixed], self.values["queries"])
            if not query.needs or census[query.needs]
        ]
        fetched = run_all([query for query, _ in queries], lambda query: self._run(query, grid, focus))
        return replace(fetched, sampled=fetched.sampled or any(cut for _, cut in queries))

    @expecting("Prometheus")
    def monitor_series(self, window: Window, focus: Focus) -> Fetched[Series]:
        expression = read_expression(focus.expression or self._rule(focus.labels.get("alertname", "")))
        if expression is None or not expression.metrics:
            return Fetched([], "")
        grid = self._grid(window, expression.metrics[0])
        labels = self._service_labels(focus)
        name = focus.metric or expression.metrics[0]
        # The alert's siblings on other instances stay, to show whether it is one or all of them.
        siblings = {*INSTANCE_LABELS, "host", "node", "__name__"}
        series = []
        for row in self._range(expression.signal, grid):
            different = {
                label for label, value in row["metric"].items() if focus.labels.get(label, value) != value
            }
            if different <= siblings:
                service = focus.service or naming.service_in(row["metric"], labels) or name
                rest = [value for label, value in row["metric"].items() if label not in (*labels, "__name__")]
                instance = _instance(row["metric"]) or ", ".join(rest) or None
                series.append(
                    (bool(different), Series(service, name, *finite(row["values"]), instance=instance))
                )
        kept = [each for _, each in sorted(series, key=lambda pair: pair[0]) if each.times]
        return Fetched(kept[:MAX_MONITOR_SERIES], expression.signal, sampled=len(kept) > MAX_MONITOR_SERIES)

    @expecting("Prometheus")
    def calls(self) -> Sequence[tuple[str, str]]:
        pairs = set()
        for pattern, (callers, callees) in catalogue.CALL_METRICS.items():
            callers = callers or self._service_labels(None)
            by = ",".join((*callers, *callees))
            for row in self._instant(f"group by ({by}) ({{__name__=~{quoted(pattern)}}})", time.time()):
                pairs.add(
                    (naming.service_in(row["metric"], callers), naming.service_in(row["metric"], callees))
                )
        unnamed = re.compile(r"|unknown|user|localhost|[\d.:]+")
        return sorted(pair for pair in pairs if pair[0] != pair[1] and not any(map(unnamed.fullmatch, pair)))

    def _service_labels(self, focus: Focus | None) -> tuple[str, ...]:
        """Best first: the team's choice, the label by which the alert names its service, the usual ones."""
        best = [self.values["service_label"]]
        last: list[str] = []
        if focus:
            expression = read_expression(focus.expression)
            used = expression.labels if expression else ()
            naming_it = [name for name, value in focus.labels.items() if value == focus.service]
            best += sorted(naming_it, key=lambda name: (name not in used, name not in naming.SERVICE_LABELS))[
                :1
            ]
            # An alert with no service is still about something: whatever its expression groups by.
            grouped = [
                name for name in used if name in focus.labels and name not in naming.ENVIRONMENT_LABELS
            ]
            (last if focus.service else best).extend(grouped[:1])
        return tuple(dict.fromkeys(filter(is_name, (*best, *naming.SERVICE_LABELS, *last))))

    def _census(
        self, metrics: list[str], labels: Sequence[str], environment: list[str], window: Window
    ) -> dict[str, list[tuple[Labels, int]]]:
        """For each metric, the label sets that report it, each with its number of instances."""
        census: dict[str, list[tuple[Labels, int]]] = defaultdict(list)
        if not metrics:
            return census
        telling = (*labels, "namespace", "node", "nodename", *catalogue.PEER_LABELS, *catalogue.STATUS_LABELS)
        by = ",".join(dict.fromkeys(("__name__", *telling)))
        selector = ",".join((one_of("__name__", metrics), *environment))
        text = f"count by ({by}) (group by ({by},{','.join(INSTANCE_LABELS)}) ({{{selector}}}))"
        # A few moments are enough, and also catch a service that died on the way.
        for row in self._range(
            text, Grid(window.start, window.end, max((window.end - window.start) // 4, 1), 0)
        ):
            census[row["metric"].pop("__name__")].append((row["metric"], int(max(finite(row["values"])[1]))))
        return census

    def _grid(self, window: Window, metric: str) -> Grid:
        """As fine as the samples allow, over the part of the window in which the metric exists."""
        selector = f"{{__name__={quoted(metric)}}}"
        coarse = max((window.end - window.start) / 60, 1)
        present = self._range(f"count({selector})", Grid(window.start, window.end, coarse, 0))
        if not present:
            return Grid(window.start, window.end, max((window.end - window.start) / POINTS, 15), 60)
        times = [float(at) for at, _ in present[0]["values"]]
        start = max(window.start, times[0] - coarse)
        gaps: list[float] = []
        for row in self._instant(f"topk(1, {selector})", times[-1]):
            matchers = ",".join(
                f"{name}={quoted(value)}" for name, value in row["metric"].items() if is_name(name)
            )
            for samples in self._instant(f"{{{matchers}}}[10m]", times[-1]):
                gaps += [
                    float(later[0]) - float(earlier[0]) for earlier, later in pairwise(samples["values"])
                ]
        interval = max(round(median(gaps[-20:])), 1) if gaps else 60
        return Grid(start, window.end, max(round((window.end - start) / POINTS), interval), interval)

    def _run(self, query: Query, grid: Grid, focus: Focus) -> list[Series]:
        rows = self._range(query.text, grid)
        if not rows and (slower := re.sub(r"\[\d+s\]", "[5m]", query.text)) != query.text:
            # This target may be scraped less often than the one that set the pace.
            rows = self._range(slower, grid)
        return [
            Series(
                service, query.name, *finite(row["values"]), query.kind, query.unit, _instance(row["metric"])
            )
            for row in rows
            if (
                service := naming.service_in(row["metric"], query.service_labels, focus.service)
                or focus.service
            )
        ]

    def _names(self, window: Window, matcher: str = "") -> set[str]:
        params = {"start": window.start, "end": window.end} | (
            {"match[]": f"{{{matcher}}}"} if matcher else {}
        )
        return set(_data(self.http.get("/api/v1/label/__name__/values", params).json()) or ())

    def _types(self) -> dict[str, str]:
        metadata = self._optional("/api/v1/metadata", {"limit_per_metric": 1})
        return {name: entries[0]["type"] for name, entries in metadata.items() if entries}

    def _rule(self, name: str) -> str | None:
        """The expression of an alert that arrived without one."""
        groups = self._optional("/api/v1/rules", {"type": "alert", "rule_name[]": name}) if name else {}
        rules = (rule for group in groups.get("groups") or () for rule in group["rules"])
        return next((rule["query"] for rule in rules if rule["name"] == name), None)

    def _optional(self, path: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Not every server that speaks the API has these."""
        try:
            return _data(self.http.get(path, params).json()) or {}
        except (Rejected, ReplyTooLarge):
            return {}

    def _range(self, text: str, grid: Grid) -> list[dict[str, Any]]:
        # Counted back from the end, so that the latest moment is always read.
        step = max(round(grid.step), 1)
        start = grid.end - (grid.end - grid.start) // step * step
        form = {"query": text, "start": f"{start:.3f}", "end": f"{grid.end + 0.001:.3f}", "step": step}
        return _data(self.http.read("POST", "/api/v1/query_range", data=form).json())["result"]

    def _instant(self, text: str, at: float) -> list[dict[str, Any]]:
        form = {"query": text, "time": f"{at:.3f}"}
        return _data(self.http.read("POST", "/api/v1/query", data=form).json())["result"]


def _data(body: dict[str, Any]) -> Any:
    if body["status"] != "success":
        raise Rejected(422, f"The query failed: {str(body.get('error'))[:300]}")
    return body.get("data")


def _instance(labels: Labels) -> str | None:
    return next((labels[name] for name in INSTANCE_LABELS if labels.get(name)), None)


def _filled(
    query: Query, census: Mapping[str, list[tuple[Labels, int]]], focus: Focus, grid: Grid
) -> tuple[Query, bool]:
    """The query as it will be sent, and whether some services had to be left out of it."""
    rows = census[query.needs] if query.needs else []
    matchers = naming.same_environment(focus.labels)
    # Each row is named by the first label that it has; grouping by any other would split a service up.
    used = Counter(next((name for name in query.service_labels if name in row), "") for row, _ in rows)
    by = [name for name in query.service_labels if name in used or not rows]
    label = max(by, key=used.__getitem__, default="")
    instances = _instances_of_services(rows, label, focus)
    cut = len(instances) > MAX_SERVICES
    if cut:
        instances = dict(list(instances.items())[:MAX_SERVICES])
        matchers.append(one_of(label, instances))
    if "instance" in query.service_labels and not by:
        by = ["instance"]
    # The instance on a client's metric is the caller's, and says nothing about what it called.
    of_peer = query.service_labels[0] in catalogue.PEER_LABELS
    if sum(instances.values()) <= MAX_INSTANCES and not of_peer:
        by += INSTANCE_LABELS
    text = (
        query.text.replace("$by", ",".join(dict.fromkeys(by)))
        .replace("$range", f"{round(max(4 * grid.interval, grid.step))}s")
        .replace(",$filter", "".join(f",{matcher}" for matcher in matchers))
        .replace("$filter", ",".join(matchers))
    )
    return replace(query, text=text), cut


def _instances_of_services(rows: Iterable[tuple[Labels, int]], label: str, focus: Focus) -> dict[str, int]:
    """Nearest first: the alerting service, those around it in the graph, then those of its namespace."""
    instances: dict[str, int] = {}

    def distance(row: tuple[Labels, int]) -> tuple[bool, ...]:
        name = naming.service_in(row[0], [label], focus.service)
        return (
            name != focus.service,
            name not in focus.related,
            row[0].get("namespace") != focus.labels.get("namespace"),
        )

    for row, count in sorted(rows, key=distance):
        instances[row.get(label, "")] = max(count, instances.get(row.get(label, ""), 0))
    return instances
