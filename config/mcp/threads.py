from collections.abc import Callable
from typing import TypeVar

import anyio
from django.conf import settings
from django.db import close_old_connections

T = TypeVar("T")

# Each holds a database connection, from the pool that Django's own threads use.
_threads = anyio.CapacityLimiter(max(1, settings.WEB_THREADS // 2))


async def in_thread(work: Callable[[], T]) -> T:
    """Run blocking code as Django runs a view, which includes giving its connection back."""

    def run() -> T:
        try:
            return work()
        finally:
            close_old_connections()

    return await anyio.to_thread.run_sync(run, limiter=_threads)
