"""The data folder, which holds everything that a household would back up."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

DATABASE = "storyteller.sqlite3"
KEY = "secret-key"


def find() -> Path:
    chosen = os.environ.get("STORYTELLER_HOME") or user_data_path("storyteller", appauthor=False)
    return Path(chosen).expanduser().resolve()


def create(home: Path) -> None:
    """Make whatever is missing, readable by this user alone."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with set_up_lock(home):
        for name in (DATABASE, KEY):
            if not (home / name).exists():
                (home / name).touch(mode=0o600)
        if not (home / KEY).read_text():
            (home / KEY).write_text(secrets.token_urlsafe(50))


def secret_key(home: Path) -> str:
    """The folder's key. Tools that only import the settings get one that is never kept."""
    try:
        return (home / KEY).read_text()
    except OSError:
        return secrets.token_urlsafe(50)


def set_up_lock(home: Path) -> FileLock:
    return FileLock(home / "set-up.lock")


def migrate(home: Path) -> None:
    # Imported late, because the settings import this module.
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with set_up_lock(home):
        # The command takes far longer than this to find that it has nothing to do.
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
