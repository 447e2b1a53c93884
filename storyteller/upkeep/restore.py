"""Bringing a backup back. It is checked whole first, and what it replaces is moved aside."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from filelock import Timeout

from storyteller.home import DATABASE, DATABASE_FILES, KEY, MEDIA, server_lock, set_up_lock
from storyteller.upkeep import Trouble, archive
from storyteller.upkeep.archive import Manifest, Part
from storyteller.upkeep.backup import require_sound
from storyteller.upkeep.upgrading import applied, known

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RecursionError, ValueError)
REPLACED = (*DATABASE_FILES, KEY, MEDIA)


@contextmanager
def alone(home: Path) -> Iterator[None]:
    """No server is running, and none can start."""
    try:
        held = server_lock(home).acquire()
    except Timeout:
        raise Trouble(f"Storyteller is running on {home}. Stop it first.") from None
    with held:
        yield


def restore(home: Path, path: Path) -> tuple[Manifest, Path | None]:
    """Returns with the folder that now holds what was there, if anything was."""
    with alone(home), set_up_lock(home):
        try:
            with ZipFile(path) as packed:
                manifest = archive.read_manifest(packed)
                _check_list(packed, manifest.parts)
                with archive.scratch(home, sum(part.length for part in manifest.parts)) as staged:
                    for part in manifest.parts:
                        _unpack(packed, part, staged)
                    _check_contents(staged)
                    return manifest, _swap(home, staged)
        except Trouble as error:
            cause = str(error)
        except OSError as error:
            cause = f"{error.strerror}."
        except (*DAMAGE, sqlite3.Error) as error:
            cause = f"It is damaged, or is not a backup ({str(error)[:200]!r})."
    raise Trouble(f"Can't restore {path}. {cause} Nothing was changed.")


def _check_list(packed: ZipFile, parts: list[Part]) -> None:
    """Only names that we would have made ourselves go any further."""
    sizes = {info.filename: info.file_size for info in packed.infolist()}
    for part in parts:
        if part.name not in (DATABASE, KEY) and not archive.MEDIA_NAME.fullmatch(part.name):
            raise Trouble(f"It lists {part.name[:100]!r}, which no backup holds.")
        if sizes.pop(part.name, None) != part.length:
            raise Trouble(f"It is damaged: {part.name} is missing, or has the wrong length.")
    if lacking := {DATABASE, KEY} - {part.name for part in parts}:
        raise Trouble(f"It is damaged: {min(lacking)} is missing.")


def _unpack(packed: ZipFile, part: Part, staged: Path) -> None:
    path = staged / part.name
    for folder in (staged / MEDIA, path.parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    with archive.open_member(packed, part.name) as source, archive.new_file(path) as target:
        if archive.pour(part.name, source, target) != part:
            raise Trouble(f"It is damaged: {part.name} does not match its checksum.")


def _check_contents(staged: Path) -> None:
    with closing(sqlite3.connect(staged / DATABASE)) as database:
        require_sound(database)
        migrations = applied(database)
    if migrations - known():
        raise archive.newer()
    if not migrations:
        raise Trouble("Its database is not Storyteller's.")


def _swap(home: Path, staged: Path) -> Path | None:
    is_new = not (home / MEDIA).exists() and not (home / DATABASE).stat().st_size
    _close_database(home)
    aside = archive.unused(home, "before-restore")
    aside.mkdir(mode=0o700)
    moves = [(home / name, aside / name) for name in REPLACED]
    moves += [(staged / name, home / name) for name in reversed(REPLACED)]
    done = []
    try:
        for source, target in moves:
            if source.exists():
                source.rename(target)
                done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        aside.rmdir()
        raise
    for folder in (aside, home):
        archive.settle(folder)
    if is_new:  # It holds only an empty database, and the key that was made for it.
        for path in aside.iterdir():
            path.unlink()
        aside.rmdir()
    return None if is_new else aside


def _close_database(home: Path) -> None:
    """The last connection to close folds the log into the database, and deletes it."""
    try:
        with closing(sqlite3.connect(home / DATABASE)) as database:
            applied(database)
    except sqlite3.Error:
        return  # A damaged one goes aside as it is.
    if (home / f"{DATABASE}-wal").exists():
        raise Trouble("Another program has the database open. Let it finish first.")
