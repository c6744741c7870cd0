from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.backends.postgresql.base import ServerBindingCursor

# For each connection. A recall's plans take about a megabyte, and each team has its own.
PLANS_KEPT = 30


@contextmanager
def plans_kept() -> Iterator[None]:
    """Lets psycopg prepare the queries within, which PostgreSQL takes longer to plan than to run.

    Django's `server_side_binding` would do so for every query, and fail those with over 65,535 values.
    """
    connection.ensure_connection()
    driver = connection.connection
    features: Any = connection.features
    usual = driver.cursor_factory, driver.prepare_threshold, features.uses_server_side_binding
    driver.cursor_factory, driver.prepare_threshold, driver.prepared_max = ServerBindingCursor, 2, PLANS_KEPT
    features.uses_server_side_binding = True  # Without which Django's query log has no text for them.
    try:
        yield
    finally:
        driver.cursor_factory, driver.prepare_threshold, features.uses_server_side_binding = usual
