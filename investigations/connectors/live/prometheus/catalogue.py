"""Chooses the queries for a server from the names of its metrics.

In a query, `$by` stands for the labels that name the service and instance, `$filter` for the matchers that
keep to the alert's surroundings, and `$range` for the span of a rate.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from investigations.connectors.live.promql import is_name
from investigations.connectors.live.queries import Query
from investigations.connectors.tools.sources import Kind

# How many metrics are read beyond those that have a fixed query.
MAX_FAMILIES = 30
STATUS_LABELS = {
    "http_response_status_code": '=~"5.."',
    "http_status_code": '=~"5.."',
    "response_code": '=~"5.."',
    "status_code": '=~"5..|STATUS_CODE_ERROR"',
    "code": '=~"5..|5xx"',
    "status": '=~"(?i)5..|5xx|error|fail.*"',
    "grpc_code": '=~"Unknown|DeadlineExceeded|Internal|Unavailable|DataLoss"',
    "rpc_grpc_status_code": '=~"2|4|13|14|15"',
    "outcome": '=~"(?i)server_error|error|fail.*"',
    "error_type": '!=""',
}
# On a client's metric, the labels that name what it called.
PEER_LABELS = ("peer_service", "server_address", "net_peer_name", "db_system_name", "db_system")

_CONTAINER = ("container",)
_HOST = ("nodename", "node", "instance")
_REAL = 'container!="",container!="POD",$filter'
_DISK = 'fstype!~"tmpfs|overlay|squashfs|ramfs",$filter'


def _rate(metric: str, matchers: str = "$filter", combine: str = "sum") -> str:
    return f"{combine} by ($by) (rate({metric}{{{matchers}}}[$range]))"


def _gauge(metric: str, matchers: str = "$filter") -> str:
    return f"avg by ($by) ({metric}{{{matchers}}})"


def _fixed(name: str, text: str, kind: Kind, unit: str | None, labels: tuple[str, ...] = ()) -> Query:
    return Query(name, text, kind, unit, labels, needs=re.findall(r"(\w+)\{", text)[-1])


def _node_cpu(mode: str) -> str:
    return _rate("node_cpu_seconds_total", f'mode="{mode}",$filter', "avg")


FIXED = (
    _fixed("up", _gauge("up"), Kind.SUCCESS, "ratio"),
    _fixed("process_cpu", _rate("process_cpu_seconds_total"), Kind.CPU, "cores"),
    _fixed("process_memory", _gauge("process_resident_memory_bytes"), Kind.MEMORY, "bytes"),
    _fixed(
        "process_file_descriptors",
        "max by ($by) (process_open_fds{$filter} / process_max_fds{$filter})",
        Kind.SATURATION,
        "ratio",
    ),
    _fixed("container_cpu", _rate("container_cpu_usage_seconds_total", _REAL), Kind.CPU, "cores", _CONTAINER),
    _fixed(
        "container_memory",
        _gauge("container_memory_working_set_bytes", _REAL),
        Kind.MEMORY,
        "bytes",
        _CONTAINER,
    ),
    _fixed(
        "container_throttling",
        f"{_rate('container_cpu_cfs_throttled_periods_total', _REAL)} / "
        + _rate("container_cpu_cfs_periods_total", _REAL),
        Kind.CONTENTION,
        "ratio",
        _CONTAINER,
    ),
    _fixed(
        "container_restarts",
        "sum by ($by) (increase(kube_pod_container_status_restarts_total{$filter}[10m]))",
        Kind.RESTARTS,
        None,
        _CONTAINER,
    ),
    _fixed("node_cpu", f"1 - {_node_cpu('idle')}", Kind.CPU, "ratio", _HOST),
    _fixed("node_cpu_steal", _node_cpu("steal"), Kind.CONTENTION, "ratio", _HOST),
    _fixed("node_io_wait", _node_cpu("iowait"), Kind.CONTENTION, "ratio", _HOST),
    _fixed(
        "node_memory",
        f"1 - {_gauge('node_memory_MemAvailable_bytes')} / {_gauge('node_memory_MemTotal_bytes')}",
        Kind.MEMORY,
        "ratio",
        _HOST,
    ),
    _fixed(
        "node_disk",
        f"max by ($by) (1 - node_filesystem_avail_bytes{{{_DISK}}} / node_filesystem_size_bytes{{{_DISK}}})",
        Kind.SATURATION,
        "ratio",
        _HOST,
    ),
)

# Runtimes, the monitoring stack itself, and the exporters that the fixed queries cover.
_BACKGROUND = re.compile(
    r"(go|python|nodejs|process|promhttp|prometheus|alertmanager|scrape|net_conntrack|otelcol|grafana|loki|"
    r"tempo|thanos|cortex|kube|kubelet|apiserver|etcd|workqueue|rest_client|node|container|machine|"
    r"traces_service_graph)_|ALERTS|up$|.*_(info|created|timestamp_seconds|start_time_seconds)$"
)
_TIMED = re.compile(r"duration|latency|_time|seconds")
_SERVES = re.compile(r"request|http|rpc|spanmetrics|span_metrics|calls|quer(y|ies)")
_TELLING = re.compile(
    r"error|fail|timeout|retr(y|ies)|drop|reject|pool|connection|queue|lag|backlog|pending|wait|lock|"
    r"in_?flight|active|cpu|memory|heap|gc|disk|cache|usage|utili[sz]ation"
)
_PART = re.compile(r"_(bucket|sum|count)$")


def families(names: Collection[str]) -> list[str]:
    """The metrics' names, with the parts of a histogram or summary as one."""
    stems = (_PART.sub("", name) if _is_split(_PART.sub("", name), names) else name for name in names)
    return sorted(set(stems))


def _is_split(stem: str, names: Collection[str]) -> bool:
    return f"{stem}_sum" in names and f"{stem}_count" in names


def choose(names: Collection[str], alerting: Sequence[str], own: Collection[str]) -> list[str]:
    """The families worth reading: those of the alert, then of requests, then whatever can run out or fail.

    `own` holds the metrics of the alerting service, which come before others of the same worth.
    """
    first = {*alerting, *(_PART.sub("", name) for name in alerting)}
    mine = set(families(own))

    def rank(family: str) -> tuple[bool, ...]:
        timed = _is_split(family, names) and bool(_TIMED.search(family))
        serves, telling = bool(_SERVES.search(family)), bool(_TELLING.search(family))
        return family in first, timed and serves, (timed or serves or telling), family in mine, timed

    covered = {query.needs for query in FIXED}
    worthy = (
        family
        for family in families(names)
        # A recording rule repeats another metric, unless the alert is on it.
        if (family in first and is_name(family.replace(":", "_")))
        or (is_name(family) and not _BACKGROUND.match(family))
    )
    return sorted((family for family in worthy if family not in covered), key=rank, reverse=True)[
        :MAX_FAMILIES
    ]


def counted(family: str, names: Collection[str]) -> str:
    """The stored metric that shows who reports a family."""
    return f"{family}_count" if _is_split(family, names) else family


def queries_for(family: str, names: Collection[str], kind: str, labels: Collection[str]) -> list[Query]:
    """`kind` is the type that the server's metadata gives, if any; `labels` are those seen on the metric."""
    metric = counted(family, names)
    # A client's view of a call is charged to what it called, which may report nothing itself.
    peers = tuple(label for label in PEER_LABELS if label in labels) if "client" in family else ()

    def query(name: str, text: str, measures: Kind | None = None, unit: str | None = None) -> Query:
        return Query(name, text, measures, unit, peers, needs=metric)

    def count(matchers: str = "$filter") -> str:
        return f"histogram_count({_rate(metric, matchers)})" if native else _rate(metric, matchers)

    native = metric == family and kind == "histogram"
    if native or metric != family:
        total = f"histogram_sum({_rate(family)})" if native else _rate(f"{family}_sum")
        if not _TIMED.search(family):
            return [query(family, f"{total} / {count()}")]
        unit = "ms" if re.search(r"milliseconds|_ms$", family) else "s" if "seconds" in family else None
        waits = re.search(r"wait|lock|gc|pause", family)
        queries = [query(family, f"{total} / {count()}", Kind.CONTENTION if waits else Kind.LATENCY, unit)]
        if waits:
            return queries
        queries.append(query(f"{family}:rate", count(), Kind.TRAFFIC, "/s"))
    elif kind == "counter" or (kind != "gauge" and family.endswith("_total")):
        is_traffic = _SERVES.search(family) and not re.search(r"bytes|seconds", family)
        queries = [
            query(family, count(), Kind.TRAFFIC if is_traffic and not _TELLING.search(family) else None)
        ]
    else:
        return [query(family, _gauge(family))]
    if status := next((label for label in STATUS_LABELS if label in labels), None):
        failed = count(f"{status}{STATUS_LABELS[status]},$filter")
        # With no failure yet there is no series of failures, and that means zero.
        queries.append(
            query(f"{family}:errors", f"({failed} or 0 * {count()}) / {count()}", Kind.ERRORS, "ratio")
        )
    return queries


CALL_METRICS: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    # The labels of the caller (empty: those of a service) and of the callee.
    "traces_service_graph_request_total": (("client",), ("server",)),
    "istio_requests_total": (("source_canonical_service",), ("destination_canonical_service",)),
    ".*client.*_(count|total)": ((), PEER_LABELS),
}
