"""Making one consistent archive while play goes on."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.utils import timezone

from storyteller import full_disk
from storyteller.home import BACKUPS, DATABASE, DATABASE_FILES, KEY, MEDIA
from storyteller.upkeep import Trouble, archive
from storyteller.upkeep.archive import Manifest, Part, Pause, Reason
from storyteller.upkeep.upgrading import applied

PAGES_A_STEP = 256
INSTRUCTIONS_A_STEP = 500_000


def back_up(
    home: Path, target: Path | None = None, reason: Reason = "asked", pause: Pause = lambda: None
) -> Path:
    """`target` is a new file, or a folder. The archive appears there whole, or not at all."""
    try:
        if target is None:
            target = home / BACKUPS
            target.mkdir(mode=0o700, exist_ok=True)
        if target.is_dir():
            target = archive.unused(target, "storyteller" if reason == "asked" else reason, ".zip")
        elif target.exists():
            raise Trouble(f"{target} is already there. Choose another name.")
        with archive.scratch(target.parent, room_needed(home)) as scratch:
            draft = scratch / "draft"
            with (
                archive.new_file(draft) as file,
                ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed,
            ):
                _fill(packed, home, scratch / DATABASE, reason, pause)
            draft.replace(target)
    except OSError as error:
        raise Trouble(f"Can't back up to {target}: {error.strerror}.") from None
    except sqlite3.Error as error:
        if full_disk.caused(error):
            raise Trouble(f"Can't back up to {target}: No space left on device.") from None
        raise Trouble(f"Can't copy the database: {error}. Run `storyteller doctor`.") from None
    archive.settle(target.parent)
    return target


def room_needed(home: Path) -> int:
    """The database is copied before it is packed, to about half its size."""
    room = 0
    for name in (*DATABASE_FILES, *_media(home)):
        with suppress(FileNotFoundError):
            size = (home / name).stat().st_size
            room += size * 3 // 2 if name in DATABASE_FILES else size
    return room


def _media(home: Path) -> list[str]:
    names = (path.relative_to(home).as_posix() for path in home.glob(f"{MEDIA}/*/*"))
    return sorted(filter(archive.MEDIA_NAME.fullmatch, names))


def _fill(packed: ZipFile, home: Path, copy: Path, reason: Reason, pause: Pause) -> None:
    parts: dict[str, Part] = {}

    def add(name: str, path: Path, pause: Pause) -> None:
        with path.open("rb") as source, packed.open(name, "w", force_zip64=True) as member:
            parts[name] = archive.pour(name, source, member, pause)

    def add_new_media(pause: Pause) -> None:
        for name in _media(home):
            if name not in parts:
                with suppress(FileNotFoundError):
                    add(name, home / name, pause)

    add(KEY, home / KEY, pause)
    # Media is taken on both sides of the moment, so it may be added or deleted meanwhile.
    add_new_media(pause)
    with closing(sqlite3.connect(home / DATABASE, timeout=20)) as live:
        # One read transaction fixes the moment. Without it, each write would restart the copy.
        live.execute("BEGIN")
        migrations, made_at = sorted(applied(live)), timezone.now()
        live.execute("SELECT count(*) FROM sqlite_master").fetchall()
        add_new_media(lambda: None)
        _copy(live, copy, pause)
    add(DATABASE, copy, pause)
    manifest = Manifest(archive.VERSION, reason, made_at, migrations, list(parts.values()))
    packed.writestr(archive.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


def _copy(live: sqlite3.Connection, path: Path, pause: Pause) -> None:
    with closing(sqlite3.connect(path)) as copy:
        # Flushing a file that is about to be deleted would only hold up the players' commits.
        copy.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF;")
        live.backup(copy, pages=PAGES_A_STEP, progress=lambda *counts: pause())
        # Copies of a damaged database must not push the sound backups out.
        copy.set_progress_handler(pause, INSTRUCTIONS_A_STEP)
        require_sound(copy)


def require_sound(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("the database is damaged")
