"""Whether this process can do its work."""

import threading
from contextlib import suppress
from functools import cache as once

from django.core.cache import cache
from django.db import Error as DatabaseError
from django.db import connection
from redis import RedisError


def parts() -> dict[str, bool]:
    return {"database": database_answers(), "broker": broker_answers(), "recall": not warm_up().is_alive()}


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    try:
        cache.has_key("health")
    except RedisError:
        return False
    return True


@once
def warm_up() -> threading.Thread:
    """Load the embedding model in the background. If that fails, recall is ready too, by wording alone."""

    def load() -> None:
        from memory.search.embedding import EmbeddingUnavailable, get_embedder

        with suppress(EmbeddingUnavailable):
            get_embedder()

    thread = threading.Thread(target=load, name="warm-up", daemon=True)
    thread.start()
    return thread
