"""Adding very many rows, several times faster than `bulk_create`."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

import msgspec
from django.db import connection, models

ROWS_A_STATEMENT = 500


def insert(model: type[models.Model], columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
    """Not `executemany`: after each row it would queue for the GIL, holding the write lock."""
    names = [f'"{name}"' for name in columns.split()]
    start = f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES "
    blanks = f"({','.join('?' * len(names))})"
    rows = iter(rows)
    # Django's cursor would rewrite each of the many thousand blanks.
    connection.ensure_connection()
    database: sqlite3.Connection = connection.connection
    most = database.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(names)
    with connection.wrap_database_errors:
        while batch := list(islice(rows, min(most, ROWS_A_STATEMENT))):
            database.execute(start + ",".join([blanks] * len(batch)), [*chain.from_iterable(batch)])


def next_id(model: type[models.Model]) -> int:
    """Every id from here on is free until the transaction ends, and has never been used."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        last: int = (cursor.fetchone() or (0,))[0]
    return last + 1


def stamp(time: datetime) -> str:
    """A time as Django stores it. `isoformat` takes four times as long."""
    spelled: str = msgspec.to_builtins(time.astimezone(UTC))
    return spelled.replace("T", " ").removesuffix("Z")
