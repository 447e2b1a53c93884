"""Bringing the database up to this version, after a backup."""

import sqlite3
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction

from storyteller import full_disk
from storyteller.home import DATABASE, set_up_lock
from storyteller.upkeep import Trouble
lazy from storyteller.upkeep import automatic


def known() -> set[str]:
    """By the files' names, since loading the migrations takes longer than most commands."""
    return {
        f"{app.label}.{path.stem}"
        for app in apps.get_app_configs()
        for path in Path(app.path, "migrations").glob("[0-9]*.py")
    }


def applied(database: sqlite3.Connection) -> set[str]:
    if not database.execute("PRAGMA table_info(django_migrations)").fetchall():
        return set()
    rows = database.execute("SELECT app, name FROM django_migrations")
    return {f"{app}.{name}" for app, name in rows}


def upgrade(home: Path) -> None:
    if _applied_here(home) == known():
        return
    with set_up_lock(home):
        done = _applied_here(home)  # Another process may have got here first.
        if done - known():
            raise Trouble(
                f"The data folder {home} was last used by a newer Storyteller. Upgrade this one, "
                "or go back to the backup from before that upgrade with `storyteller restore`."
            )
        if done == known():
            return
        if done:
            try:
                automatic.before_upgrade(home)
            except Trouble as error:
                raise Trouble(f"Your stories need a backup before an upgrade. {error}") from None
        # Django notes a migration after committing it, and a stop in between could not be mended.
        with connection.constraint_checks_disabled(), transaction.atomic():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _applied_here(home: Path) -> set[str]:
    try:
        connection.ensure_connection()
        return applied(connection.connection)
    except (DatabaseError, sqlite3.Error) as error:
        if full_disk.caused(error):
            raise
        raise Trouble(f"Can't read {home / DATABASE}: {error}. Run `storyteller doctor`.") from None
