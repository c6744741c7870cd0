"""Spans in OpenTelemetry's JSON, as Tempo and Jaeger return them."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from investigations.connectors.tools.sources import Span


def read_spans(body: Mapping[str, Any]) -> Iterator[Span]:
    # Tempo's first API and releases before OTLP 1.0 have older names for the same lists.
    for resource in body.get("resourceSpans") or body.get("batches") or ():
        service = _attributes(resource.get("resource") or {}).get("service.name") or "unknown"
        for scope in resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or ():
            for span in scope.get("spans") or ():
                start = int(span.get("startTimeUnixNano", 0))
                yield Span(
                    trace_id=_hexadecimal(span["traceId"]),
                    span_id=_hexadecimal(span["spanId"]),
                    parent_id=_hexadecimal(span.get("parentSpanId") or ""),
                    service=service,
                    operation=span.get("name", "")[:200],
                    start=start / 10**9,
                    duration_ms=max(int(span.get("endTimeUnixNano", start)) - start, 0) / 10**6,
                    error=(span.get("status") or {}).get("code") in (2, "STATUS_CODE_ERROR"),
                )


def _attributes(holder: Mapping[str, Any]) -> dict[str, str]:
    return {
        each["key"]: each.get("value", {}).get("stringValue", "") for each in holder.get("attributes") or ()
    }


def _hexadecimal(identifier: str) -> str:
    """OTLP writes ids in hexadecimal, and plain protobuf JSON in base64. An id of zeros means none."""
    if not re.fullmatch(r"[0-9a-fA-F]*", identifier):
        identifier = base64.b64decode(identifier).hex()
    return identifier.lower() if identifier.strip("0") else ""
