"""The tools. A language model sees each docstring as the tool's description."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    tool: ClassVar[str]
    signal: ClassVar[str]


class ServiceRequest(Request):
    service: str
    """Spelled as earlier readings spell it."""


class MeasureAlert(Request):
    """Measure the signal that the alert is about: how far from normal, its shape, its true onset, and
    whether one instance shows it or all of them."""

    tool = "measure_alert"
    signal = "metrics"


class ScanMetrics(Request):
    """Compare every service's metrics with their normal, and list the largest lasting changes."""

    tool = "scan_metrics"
    signal = "metrics"


class InspectMetrics(ServiceRequest):
    """Read one service's metrics against their normal, with the series, beside the largest changes in
    other services."""

    tool = "inspect_metrics"
    signal = "metrics"

    metric: str | None = None
    """A metric to report even if it has not changed."""


class CompareEarlier(ServiceRequest):
    """Read one metric over an earlier, normal period, to see whether it often behaves as it does now."""

    tool = "compare_earlier"
    signal = "metrics"

    metric: str


class CompareCallers(ServiceRequest):
    """Compare the latency that a service's callers report with the latency that it reports itself. Time that
    they have lost and it has not is lost on the way between them."""

    tool = "compare_callers"
    signal = "metrics"

    callers: tuple[str, ...]


class ScanLogs(Request):
    """List, across services, the log templates that are new or surging, and the places where requests no
    longer log their usual next line."""

    tool = "scan_logs"
    signal = "logs"


class InspectLogs(ServiceRequest):
    """Read what has changed in one service's logs, beside the largest changes in other services."""

    tool = "inspect_logs"
    signal = "logs"


class ScanTraces(Request):
    """Attribute extra time and errors in traces to where they arise: a service's own time, the network time
    of calls to it, the deepest failing span, and calls that are no longer made. Also maps who calls whom."""

    tool = "scan_traces"
    signal = "traces"


class InspectTraces(ServiceRequest):
    """Break one service's spans down by operation, beside the largest changes in other services."""

    tool = "inspect_traces"
    signal = "traces"


class ListChanges(Request):
    """List the deploys, commits and changes of configuration in the window."""

    tool = "list_changes"
    signal = "changes"


class CallTool(Request):
    """Call an opaque tool by name."""

    tool = "call_tool"
    signal = "tool"

    name: str
    arguments: dict[str, Any] = {}


MEASURING_TOOLS: tuple[type[Request], ...] = (
    MeasureAlert,
    ScanMetrics,
    InspectMetrics,
    CompareEarlier,
    CompareCallers,
    ScanLogs,
    InspectLogs,
    ScanTraces,
    InspectTraces,
    ListChanges,
)
