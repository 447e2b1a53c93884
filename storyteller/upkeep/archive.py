"""The backup file: a zip of the database, the key and the media, and a list of their checksums."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
from django.template.defaultfilters import filesizeformat

from storyteller.home import MEDIA, lock
from storyteller.upkeep import Trouble

MANIFEST = "storyteller-backup.json"
VERSION = 1
CHUNK = 2**20
LARGEST_MANIFEST = 32 * 2**20  # Over 150,000 pictures.
SPARE_BYTES = 50 * 2**20  # So that play can go on.
SCRATCH = ".storyteller-unfinished-"
LOCK, SECONDS_TO_LOCK = "lock", 60
NO_LOCK = (OSError, NotImplementedError)
# Media is named by its hash. Nothing else in that folder is ours.
MEDIA_NAME = re.compile(rf"{MEDIA}/[a-z]{{1,20}}/[0-9a-f]{{64}}\.[a-z0-9]{{1,5}}")

Reason = Literal["asked", "daily", "before-upgrade"]
Pause = Callable[[], None]  # Called between pieces of work. It may wait, or raise to give up.


class Part(msgspec.Struct):
    name: str
    length: int
    sha256: str


class Versioned(msgspec.Struct):
    version: int


class Manifest(Versioned):
    reason: Reason
    made_at: Annotated[datetime, msgspec.Meta(tz=True)]
    migrations: list[str]
    parts: list[Part]


def newer() -> Trouble:
    return Trouble("It was made by a newer Storyteller. Upgrade this one first.")


def read_manifest(archive: ZipFile) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise Trouble("It is not a backup. One story or scenario comes in by `storyteller import`.")
    with open_member(archive, MANIFEST) as member:
        data = member.read(LARGEST_MANIFEST)
    if msgspec.json.decode(data, type=Versioned).version > VERSION:
        raise newer()
    return msgspec.json.decode(data, type=Manifest)


def open_member(archive: ZipFile, name: str) -> IO[bytes]:
    info = archive.getinfo(name)
    # Python unpacks the other methods with no bound on memory.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or info.flag_bits & 1:
        raise Trouble("It has been packed again, or locked, by another program.")
    return archive.open(info)


def pour(name: str, source: IO[bytes], target: IO[bytes], pause: Pause = lambda: None) -> Part:
    digest, length = hashlib.sha256(), 0
    while chunk := source.read(CHUNK):
        pause()
        target.write(chunk)
        digest.update(chunk)
        length += len(chunk)
    return Part(name, length, digest.hexdigest())


@contextmanager
def scratch(folder: Path, room: int) -> Iterator[Path]:
    """A private folder for unfinished work, from which a rename into `folder` is atomic."""
    sweep(folder)
    free, needed = shutil.disk_usage(folder).free, room + SPARE_BYTES
    if free < needed:
        raise Trouble(
            f"The disk of {folder} is too full: this needs {filesizeformat(needed)}, and it has "
            f"{filesizeformat(free)}. Free some space, or use another disk."
        )
    with (
        TemporaryDirectory(prefix=SCRATCH, dir=folder, ignore_cleanup_errors=True) as name,
        ExitStack() as held,
    ):
        with suppress(*NO_LOCK):  # A network disk may have no locks. Then nothing is swept there.
            held.enter_context(lock(Path(name, LOCK), timeout=0))
        yield Path(name)


def sweep(folder: Path) -> None:
    """Clear what a killed backup or restore left. One that is under way holds its lock."""
    for path in folder.glob(f"{SCRATCH}*"):
        with suppress(*NO_LOCK):
            is_begun = any(each.name != LOCK for each in path.iterdir())
            if is_begun or time.time() - path.stat().st_mtime > SECONDS_TO_LOCK:
                lock(path / LOCK, timeout=0).acquire().lock.release()
                shutil.rmtree(path)


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Private from its first byte, and on the disk when the block ends."""
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def settle(folder: Path) -> None:
    """Make renames outlast a power cut, where the system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def unused(folder: Path, prefix: str, suffix: str = "") -> Path:
    """A new name, with the time in UTC."""
    stem, number = f"{prefix}-{datetime.now(UTC):%Y-%m-%d-%H%M%S}", 1
    path = folder / f"{stem}{suffix}"
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
