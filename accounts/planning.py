from collections.abc import Iterator
from contextlib import contextmanager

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
    usual = driver.cursor_factory, driver.prepare_threshold
    driver.cursor_factory, driver.prepare_threshold, driver.prepared_max = ServerBindingCursor, 2, PLANS_KEPT
    try:
        yield
    finally:
        driver.cursor_factory, driver.prepare_threshold = usual
