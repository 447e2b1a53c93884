"""The work that SQLite does, counted in its own instructions, which no clock disturbs."""

from contextlib import contextmanager

from django.db import connection


@contextmanager
def sqlite_steps():
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        yield steps
    finally:
        connection.connection.set_progress_handler(None, 1)
