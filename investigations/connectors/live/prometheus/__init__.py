from investigations.connectors.live.prometheus.source import Prometheus

__all__ = ["Prometheus"]
