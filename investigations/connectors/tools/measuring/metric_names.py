"""What a metric measures, from the words that Prometheus, OpenTelemetry and their like use in names."""

import re
from dataclasses import dataclass
from functools import lru_cache

from investigations.connectors.tools.sources import Kind

# The first that matches wins: `lock_wait_seconds` is contention, and `request_errors` is not traffic.
KINDS = {
    Kind.RESTARTS: r"restarts?|oom\w*|crash\w*|evict\w*",
    Kind.CONTENTION: r"(dead)?locks?|mutex|contention|throttl\w*|blocked|steal|iowait|gc pause",
    Kind.ERRORS: r"err(ors?)?|fail\w*|faults?|5xx|exceptions?|timeouts|rejected|dropped",
    Kind.SUCCESS: r"success\w*|availability|up|healthy",
    Kind.CPU: r"cpu|processor",
    Kind.MEMORY: r"mem(ory)?|heap|rss",
    Kind.LATENCY: r"latency|duration|(response|resp|request|service) time|rtt|elapsed|p\d\d",
    Kind.SATURATION: (
        r"pool|queued?|backlog|lag|disk|connections?|threads?|fds?|inflight|saturation|utili[sz]ation"
    ),
    Kind.VOLUME: r"payload|(batch|message|body|request|response) (size|bytes)|rows|records",
    Kind.TRAFFIC: r"requests?|reqs?|[rqt]ps|rpm|throughput|calls|hits|invocations|traffic",
}
UNITS = {
    "percent": r"percent(age)?|pct",
    "ratio": r"ratio|fraction",
    "ms": r"ms|millis(econds)?",
    "seconds": r"seconds?|secs?",
}


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    unit: str
    host: bool
    """It describes the machine, which other services share."""
    outbound: bool
    """It describes the calls that the service makes, not those that it serves."""
    remaining: bool
    """It counts what is left of a resource, so trouble is a fall."""
    mean: bool
    reach: float
    """The share of requests that it speaks for: a 99th percentile says little about the rest."""

    @property
    def ceiling(self) -> float | None:
        return {"percent": 100.0, "ratio": 1.0}.get(self.unit)


@lru_cache(maxsize=4096)
def meaning(metric: str, kind: Kind | None = None, unit: str | None = None) -> Meaning:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", metric).replace("%", " percent")
    words = " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))

    def says(pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", words))

    kind = kind or next((kind for kind, pattern in KINDS.items() if says(pattern)), Kind.OTHER)
    if unit is None:
        unit = next((unit for unit, pattern in UNITS.items() if says(pattern)), "")
        if unit == "seconds" and (says("per sec(ond)?") or kind == Kind.CPU):
            unit = ""
    return Meaning(
        kind=kind,
        unit={"s": "seconds", "milliseconds": "ms", "%": "percent"}.get(unit, unit),
        host=says("node|host|machine"),
        outbound=says("client|outbound|egress|upstream"),
        remaining=says("free|available|idle|remaining"),
        mean=says("avg|average|mean"),
        reach=0.1 if says(r"p99\d*|max") else 0.5 if says(r"p9\d") else 1.0,
    )
