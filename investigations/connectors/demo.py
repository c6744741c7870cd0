"""A sample connector. It is disabled, so that the demo asks nothing of any other machine."""

from accounts.actors import Actor
from investigations.connectors.actions import add_connector


def load(actor: Actor) -> None:
    add_connector(
        actor, "prometheus", "Sample Prometheus", "https://prometheus.example.com", {}, enabled=False
    )
