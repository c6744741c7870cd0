"""How labels name a service, its instances and its environment."""

import re
from collections.abc import Iterable, Mapping

from investigations.connectors.live.promql import one_of

SERVICE_LABELS = (
    "service_name",
    "service",
    "app",
    "app_kubernetes_io_name",
    "application",
    "deployment",
    "job",
    "container",
)
ENVIRONMENT_LABELS = (
    "cluster",
    "env",
    "environment",
    "deployment_environment",
    "deployment_environment_name",
)


def same_environment(labels: Mapping[str, str]) -> list[str]:
    """Matchers that leave out other clusters and environments, and keep what is labelled with none."""
    return [one_of(name, [labels[name], ""]) for name in ENVIRONMENT_LABELS if labels.get(name)]


def service_in(labels: Mapping[str, str], candidates: Iterable[str], alerting: str | None = None) -> str:
    """The first of the candidate labels that is set, spelled as traces would spell it."""
    label = next((name for name in candidates if labels.get(name)), "")
    value = labels.get(label, "")
    if value == alerting or label not in ("job", "instance", "server_address", "net_peer_name"):
        return value
    if label == "job":
        # OpenTelemetry writes namespace/name.
        return value.rpartition("/")[2]
    return re.sub(r"(\.[\w-]+\.svc(\.[\w.-]+)?)?(:\d+)?$", "", value)
