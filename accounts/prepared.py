"""Queries on the path of every recall, built and planned once.

Building a queryset with subqueries, and planning it, takes several times as long as running it. These are
still written as querysets, so that each rule of visibility has one definition.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection, models
from django.db.models.expressions import RawSQL

_M = TypeVar("_M", bound=models.Model)

_known: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def argument(number: int) -> Any:
    """Stands in a filter for the value that the query is called with, counting from 1."""
    return RawSQL(f"${number}", [])


def is_among(field: str, number: int) -> models.Func:
    """A filter: the field's value is in the list that is argument `number`."""
    return models.Func(
        field, template=f"%(expressions)s = ANY(${number})", output_field=models.BooleanField()
    )


@cache
def columns(model: type[models.Model], relation: str = "") -> list[str]:
    """What to give `values_list` so that `instance` can make the model from a row."""
    prefix = f"{relation}__" if relation else ""
    return [prefix + field.attname for field in model._meta.concrete_fields]


def instance(model: type[_M], values: Iterator[Any]) -> _M:
    """Takes the model's columns off the front of a row."""
    names = columns(model)
    return model.from_db(connection.alias, names, list(islice(values, len(names))))


class Prepared:
    """Decorates a function that gives a `values_list`. Calling the result gives the rows."""

    def __init__(self, build: Callable[[], models.QuerySet[Any, Any]]) -> None:
        self._build = build

    @cached_property
    def _compiled(self) -> tuple[str, str, Any, Any]:
        compiler = self._build().query.get_compiler(connection.alias)
        sql = connection.ops.compose_sql(*compiler.as_sql())  # type: ignore[attr-defined]
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        return f"q{hashlib.sha256(sql.encode()).hexdigest()[:16]}", sql, compiler, converters

    def __call__(self, *arguments: Any) -> list[Sequence[Any]]:
        name, sql, compiler, converters = self._compiled
        with connection.cursor() as cursor:
            # A prepared statement lasts as long as its connection, through any rollback.
            if name not in (prepared := _known.setdefault(connection.connection, set())):
                cursor.execute(f"PREPARE {name} AS {sql}")
                prepared.add(name)
            cursor.execute(f"EXECUTE {name}({', '.join(['%s'] * len(arguments))})", arguments)
            return list(compiler.apply_converters(cursor.fetchall(), converters))
