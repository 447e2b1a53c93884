"""Queries that are compiled once.

SQLite answers a look-up in microseconds, and Django spends half a millisecond writing its SQL.
On the way to the first word, that would be most of our time.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

_MARK = 2**60
_APART = 2**50


def prepared[**P, Row](build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Run the queryset that `build` returns, and list its rows.

    `build` is called once, with marks for its arguments. So these must be positional numbers or
    strings, which it passes unchanged to its filters.
    """

    @cache
    def compiled(kinds: tuple[type, ...]) -> tuple[Any, Any, str, list[Any], list[int | None]]:
        marks = [kind(_MARK + _APART * index) for index, kind in enumerate(kinds)]
        rows = build(*marks)  # type: ignore[call-arg]
        compiler = rows.query.chain().get_compiler(DEFAULT_DB_ALIAS)
        sql, constants = compiler.as_sql()
        changed = any(isinstance(c, int) and c > _APART and c not in marks for c in constants)
        if changed or not all(mark in constants for mark in marks):
            raise TypeError(f"{build.__name__} must pass each argument unchanged to a filter.")
        # Django would work these out again for each run, from the same columns.
        converters = compiler.get_converters([column[0] for column in compiler.select])
        compiler.get_converters = lambda _: converters
        places = [marks.index(each) if each in marks else None for each in constants]
        return rows, compiler, sql, list(constants), places

    @wraps(build)
    def run(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        kinds = tuple(str if isinstance(each, str) else int for each in arguments)
        template, shared, sql, constants, places = compiled(kinds)
        values = [
            c if at is None else arguments[at] for c, at in zip(constants, places, strict=True)
        ]
        if any(isinstance(value, int) and abs(value) >= 2**63 for value in values):
            return []  # No row has such a number, and SQLite can't be asked for one.
        compiler, rows = _twin(shared), _twin(template)
        rows._query = _twin(template.query)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, values)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return run


def _twin(original: Any) -> Any:
    """A shallow copy. `copy` would go through a queryset's pickling, which runs it."""
    twin = object.__new__(type(original))
    twin.__dict__.update(original.__dict__)
    return twin


def first[Row](rows: list[Row]) -> Row | None:
    return rows[0] if rows else None
