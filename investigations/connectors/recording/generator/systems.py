"""Two made-up applications. They share no service name and no metric name."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Service:
    operation: str
    own_ms: float
    table: str = ""
    calls: tuple[tuple[str, float], ...] = ()
    """Each callee, and the share of requests that call it."""


@dataclass(frozen=True)
class System:
    services: Mapping[str, Service]
    """The first takes the outside world's requests."""
    metrics: Mapping[str, tuple[str, float]]
    """For each quantity, the metric's name and what the quantity is multiplied by."""

    @property
    def entry(self) -> str:
        return next(iter(self.services))


BOOKSHOP = System(
    services={
        "storefront": Service(
            "GET /basket", 12, calls=(("catalogue", 1), ("checkout", 0.7), ("reviews", 0.6))
        ),
        "catalogue": Service("GET /books/{isbn}", 9, "books", calls=(("pricing", 0.9), ("covers", 0.6))),
        "checkout": Service("POST /orders", 14, "orders", calls=(("stock", 1), ("payments", 0.9))),
        "reviews": Service("GET /reviews", 11, "reviews"),
        "pricing": Service("GET /prices", 6, "prices"),
        "covers": Service("GET /covers/{isbn}", 8),
        "stock": Service("POST /reservations", 10, "reservations"),
        "payments": Service("POST /charges", 22, "charges", calls=(("fraud-check", 0.8),)),
        "fraud-check": Service("POST /scores", 15),
    },
    metrics={
        "latency": ("request_duration_avg_seconds", 0.001),
        "errors": ("error_ratio", 1),
        "traffic": ("requests_per_second", 1),
        "cpu": ("cpu_usage_percent", 100),
        "memory": ("memory_usage_percent", 100),
        "pool": ("db_pool_in_use_percent", 100),
        "locks": ("lock_wait_seconds", 0.001),
        "payload": ("payload_bytes", 1),
    },
)

FLEET = System(
    services={
        "Edge": Service("Trips.Plan", 7, calls=(("Dispatch", 1), ("Riders", 0.8))),
        "Dispatch": Service("Dispatch.Assign", 18, "jobs", calls=(("Routing", 1), ("Vehicles", 0.8))),
        "Riders": Service("Riders.Get", 9, "riders", calls=(("Wallet", 0.8),)),
        "Routing": Service("Routing.Shortest", 25, calls=(("Tiles", 0.9),)),
        "Vehicles": Service("Vehicles.Near", 12, "vehicles", calls=(("Tiles", 0.5),)),
        "Wallet": Service("Wallet.Balance", 8, "balances"),
        "Tiles": Service("Tiles.Fetch", 5, "tiles"),
    },
    metrics={
        "latency": ("rpc.responseTimeMs", 1),
        "errors": ("rpc.failedPct", 100),
        "traffic": ("rpc.throughput", 60),
        "cpu": ("process.cpuFraction", 1),
        "memory": ("jvm.heapUsedRatio", 1),
        "pool": ("db.connectionsActive", 40),
        "locks": ("db.blockedMillis", 1),
        "payload": ("rpc.batchSize", 0.01),
    },
)
