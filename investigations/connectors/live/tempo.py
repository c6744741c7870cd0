"""Grafana Tempo."""

import math
import re
import time

from investigations.connectors.http import Rejected, ReplyTooLarge
from investigations.connectors.live.base import (
    CREDENTIAL,
    TENANT,
    USER_NAME,
    Live,
    Setting,
    expecting,
    listed,
)
from investigations.connectors.live.otlp import read_spans
from investigations.connectors.live.promql import quoted
from investigations.connectors.live.sampling import each_slice, whole_traces
from investigations.connectors.tools.failures import SourceError
from investigations.connectors.tools.sources import Fetched, Focus, Span, Window

# Each trace is a request of its own.
SLICE_TRACES = 20


class Tempo(Live):
    title = "Tempo"
    purpose = "Traces"
    example_address = "http://tempo:3200"
    takes = (
        CREDENTIAL,
        USER_NAME,
        TENANT,
        Setting(
            "query",
            "Query",
            "TraceQL that picks the traces; $service stands for the alerting service, in quotes.",
            default="{resource.service.name=$service}",
            advanced=True,
        ),
    )

    @expecting("Tempo")
    def test(self) -> str:
        found, _ = self._search("{}", Window(time.time() - 3600, time.time()), SLICE_TRACES)
        if not found:
            return "Connected, but the server holds no traces for the last hour."
        services = self.http.get("/api/search/tag/service.name/values").json().get("tagValues") or ()
        return f"Found traces of {listed('service', services)}. One has {len(self._trace(found[0]))} spans."

    @expecting("Tempo")
    def spans(self, window: Window, focus: Focus) -> Fetched[Span]:
        query = self.values["query"].replace("$service", quoted(focus.service or ""))
        if "$service" in self.values["query"] and not self._search(query, window, 1)[0]:
            # Traces may know the service by another name.
            query = "{}"

        def sample(part: Window) -> tuple[list[list[Span]], bool]:
            found, cut = self._search(query, part, SLICE_TRACES)
            return [self._trace(trace_id) for trace_id in found], cut

        parts = each_slice(window, focus, sample)
        traces = [trace for found, _ in parts for trace in found]
        if traces and not any(traces):
            raise SourceError("Traces were found, but each is too large to read or has gone.")
        spans, thinned = whole_traces(span for trace in traces for span in trace)
        return Fetched(spans, query, sampled=thinned or not all(traces) or any(cut for _, cut in parts))

    def _search(self, query: str, window: Window, limit: int) -> tuple[list[str], bool]:
        """The ids found, and whether there may be more."""
        params = {"q": query, "start": int(window.start), "end": math.ceil(window.end), "limit": limit}
        body = self.http.get("/api/search", params).json()
        if not {"traces", "metrics"} & body.keys():
            raise KeyError("traces")
        found = [trace["traceID"] for trace in body.get("traces") or ()]
        jobs = body.get("metrics") or {}
        unfinished = int(jobs.get("completedJobs", 0)) < int(jobs.get("totalJobs", 0))
        return [each for each in found if re.fullmatch(r"[0-9a-fA-F]+", each)], unfinished or len(
            found
        ) >= limit

    def _trace(self, trace_id: str) -> list[Span]:
        try:
            return list(read_spans(self.http.get(f"/api/traces/{trace_id}").json()))
        except ReplyTooLarge:
            return []
        except Rejected as error:
            # Search can name a trace that is not, or no longer, stored; 422 is one over Tempo's own limit.
            if error.status in (404, 422):
                return []
            raise
