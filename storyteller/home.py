"""The data folder, which holds everything that a household would back up."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
lazy from filelock import BaseFileLock, FileLock

lazy from storyteller.upkeep.upgrading import upgrade  # The settings import this module.

DATABASE = "storyteller.sqlite3"
DATABASE_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")
KEY = "secret-key"
MEDIA = "files"
BACKUPS = "backups"


def find() -> Path:
    chosen = os.environ.get("STORYTELLER_HOME") or user_data_path("storyteller", appauthor=False)
    return Path(chosen).expanduser().resolve()


def create(home: Path) -> None:
    """Make whatever is missing, and make it all readable by this user alone."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not ((home / DATABASE).exists() and (home / KEY).exists() and (home / KEY).read_bytes()):
        with set_up_lock(home):
            for name in (DATABASE, KEY):
                if not (home / name).exists():
                    (home / name).touch(mode=0o600)
            if not (home / KEY).read_bytes():
                (home / KEY).write_text(secrets.token_urlsafe(50))
    make_private(home)


def exposed(home: Path) -> dict[Path, int]:
    """What other users may open, with its mode. Windows has access lists instead."""
    modes = {}
    for path in (home, *(home / name for name in (*DATABASE_FILES, KEY, MEDIA, BACKUPS))):
        with suppress(FileNotFoundError):
            modes[path] = stat.S_IMODE(path.stat().st_mode)
    return {path: mode for path, mode in modes.items() if mode & 0o077 and os.name == "posix"}


def make_private(home: Path) -> None:
    for path, mode in exposed(home).items():
        # A sticky folder, such as /tmp, is everyone's. `doctor` reports what stays open.
        if not mode & stat.S_ISVTX:
            with suppress(OSError):
                path.chmod(mode & ~0o077)


def secret_key(home: Path) -> str:
    """The folder's key. Tools that only import the settings get one that is never kept."""
    try:
        return (home / KEY).read_text()
    except OSError:
        return secrets.token_urlsafe(50)


def set_up_lock(home: Path) -> BaseFileLock:
    return lock(home / "set-up.lock", timeout=-1)


def server_lock(home: Path) -> BaseFileLock:
    """Never waits. The system drops it however the process ends, so it is never left stale."""
    return lock(home / "server.lock", timeout=0)


def lock(path: Path, timeout: float) -> BaseFileLock:
    return FileLock(path, timeout=timeout)


def migrate(home: Path) -> None:
    upgrade(home)
