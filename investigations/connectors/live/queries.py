"""A metrics connector's queries, the lines by which a team changes them, and running them all."""

import math
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from investigations.connectors.http import Rejected, ReplyTooLarge
from investigations.connectors.live.base import in_parallel
from investigations.connectors.tools.failures import SourceError
from investigations.connectors.tools.sources import Fetched, Kind, Series

MAX_SERIES = 3000
# After this long, the queries that have not started are left out.
BUDGET_SECONDS = 60


@dataclass(frozen=True)
class Query:
    name: str
    text: str
    kind: Kind | None = None
    unit: str | None = None
    # The labels that may name the service, best first, where they are not the usual ones.
    service_labels: tuple[str, ...] = ()
    # The stored metric that it needs.
    needs: str = ""


def parse_queries(text: str) -> dict[str, str]:
    queries = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            match = re.fullmatch(r"\s*([\w.:-]+)\s*=(?![=~])(.*)", line)
            if match is None:
                raise ValueError(f"Line {number}: write it as name = query.")
            queries[match[1]] = match[2].strip()
    return queries


def customised(defaults: Iterable[Query], text: str) -> list[Query]:
    """The team's queries come first. One replaces the default of its name, and an empty one removes it."""
    remaining = {query.name: query for query in defaults}
    own = [
        replace(remaining.pop(name, Query(name, "")), text=query, needs="", service_labels=())
        for name, query in parse_queries(text).items()
    ]
    return [query for query in (*own, *remaining.values()) if query.text]


def finite(points: Iterable[tuple[float, object]]) -> tuple[list[float], list[float]]:
    """Times and values, without nulls, NaN and infinities."""
    numbers = ((float(at), float(str(value))) for at, value in points if value is not None)
    kept = [(at, value) for at, value in numbers if math.isfinite(value)]
    return [at for at, _ in kept], [value for _, value in kept]


def run_all(queries: list[Query], run: Callable[[Query], list[Series]]) -> Fetched[Series]:
    """One query that is wrong or too heavy does not lose the others, and the result says what it lacks."""
    deadline = time.monotonic() + BUDGET_SECONDS

    def attempt(query: Query) -> list[Series] | SourceError:
        if time.monotonic() > deadline:
            return SourceError("There was no time left for it.")
        try:
            return run(query)
        except ReplyTooLarge as error:
            return error
        except Rejected as error:
            if error.status in (400, 422):
                return error
            raise

    results = in_parallel(attempt, queries)
    failures = [result for result in results if isinstance(result, SourceError)]
    if failures and len(failures) == len(results):
        raise failures[0]
    series = [each for result in results if isinstance(result, list) for each in result if each.times]
    asked = (
        f"# {query.name} was left out. {result}" if isinstance(result, SourceError) else query.text
        for query, result in zip(queries, results, strict=True)
    )
    return Fetched(series[:MAX_SERIES], "\n".join(asked), sampled=bool(failures) or len(series) > MAX_SERIES)
