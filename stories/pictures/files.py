"""The files, each named by the hash of its content, and the smaller copies that pages ask for."""

import hashlib
import io
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from django.conf import settings
lazy from PIL import Image

from stories.disk import write_whole
from stories.pictures.cleaning import encode, shrunk

WIDTHS = (160, 480, 800, 1280)


def digest_of(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()


def keep(picture: bytes) -> str:
    """Call it in the transaction that writes the row, so that it takes turns with a removal."""
    digest = digest_of(picture)
    if read(digest) != picture:
        _write(path(digest), picture)
    return digest


def read(digest: str) -> bytes | None:
    return _read(path(digest))


def sound(digest: str) -> bytes | None:
    """Its bytes, if they are still those that it was named for."""
    data = read(digest)
    return data if data and digest_of(data) == digest else None


def size(digest: str) -> tuple[int, int] | None:
    """Its width and height. None if the file is missing or damaged."""
    try:
        file = path(digest)
        return _size(file, file.stat().st_size)
    except OSError:
        return None


def fitted(digest: str, width: int) -> bytes | None:
    """No wider than `width`, which is one of `WIDTHS`. None if it is missing or damaged."""
    if not (whole := size(digest)):
        return None
    if whole[0] <= width:
        return read(digest)
    if copy := _read(_copy(digest, width)):
        return copy
    try:
        with Image.open(path(digest), formats=["WEBP"]) as image:
            copy = encode(shrunk(image, width, image.height))
    except OSError:
        return None
    with suppress(OSError):  # On a full disk, it is made each time.
        _write(_copy(digest, width), copy)
    return copy


def as_jpeg(digest: str, side: int) -> bytes | None:
    """For programs that do not read WebP: within `side` pixels each way, on white."""
    try:
        with Image.open(path(digest), formats=["WEBP"]) as image:
            small = shrunk(image, side, side)
            page = Image.new("RGB", small.size, "white")
            page.paste(small, mask=small if small.mode == "RGBA" else None)
    except OSError:
        return None
    encoded = io.BytesIO()
    page.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def remove(digest: str) -> None:
    for file in (path(digest), *(_copy(digest, width) for width in WIDTHS)):
        file.unlink(missing_ok=True)


def kept_before(time: datetime) -> set[str]:
    digests = set()
    for file in path("").parent.glob("?" * 64 + ".webp"):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.timestamp():
                digests.add(file.stem)
    return digests


def path(digest: str) -> Path:
    return Path(settings.MEDIA_ROOT, "pictures", f"{digest}.webp")


def _copy(digest: str, width: int) -> Path:
    """In a folder that backups pass over."""
    return Path(settings.MEDIA_ROOT, "pictures", "smaller", f"{digest}-{width}.webp")


@lru_cache(4096)
def _size(file: Path, length: int) -> tuple[int, int]:
    with Image.open(io.BytesIO(file.read_bytes()), formats=["WEBP"]) as image:
        return image.size


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def _write(file: Path, data: bytes) -> None:
    for folder in reversed(file.parents):
        if folder.is_relative_to(settings.MEDIA_ROOT):
            folder.mkdir(mode=0o700, exist_ok=True)
    write_whole(file, data)
