"""Opening what a player brings, within limits. Nothing here reaches the file system."""

import codecs
import io
import re
import zipfile
import zlib
from itertools import accumulate
from typing import IO, Any, overload

import msgspec
from django.utils.translation import gettext as _

from bundles.document import BadFile

MB = 1024 * 1024
LARGEST_FILE = 256 * MB
LARGEST_UNPACKED = 512 * MB
LARGEST_BUNDLE = 4096 * MB  # Its pictures are read one at a time.
LARGEST_UPLOAD = 1024 * MB  # It waits in a scratch file.
MOST_MEMBERS = 20_000
# A value takes many times its bytes once parsed, so they are counted first.
MOST_CONTAINERS, MOST_VALUES = 6_000_000, 30_000_000
DEEPEST = 200
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}",'))
_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)


def too_large(limit: int, place: str = "") -> BadFile:
    return BadFile(_("It is larger than the limit of %(size)s MB.") % {"size": limit // MB}, place)


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


class Archive:
    """A zip. All that is read from it counts against one limit."""

    BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)

    def __init__(self, data: bytes | IO[bytes]) -> None:
        stream = io.BytesIO(data) if isinstance(data, bytes) else data
        stream.seek(0)
        # Each member has this mark in the directory, whatever number the zip claims to hold.
        marks, seam = 0, b""
        while chunk := stream.read(MB):
            marks += (seam + chunk).count(b"PK\x01\x02")
            seam = chunk[-3:]
        if marks > MOST_MEMBERS:
            raise BadFile(_("The zip holds more than %(most)s files.") % {"most": MOST_MEMBERS})
        try:
            self._zip = zipfile.ZipFile(stream)
            # Bytes lost from the middle. In a file on disk, seeking there would be an OSError.
            if any(member.header_offset < 0 for member in self._zip.infolist()):
                raise zipfile.BadZipFile
        except self.BROKEN as error:
            raise BadFile(_("The zip is cut short or damaged. Copy it again.")) from error
        self.names = self._zip.namelist()
        self._room = LARGEST_UNPACKED

    def allow(self, more: int) -> None:
        self._room += more

    def read(self, name: str, limit: int = LARGEST_UNPACKED) -> bytes:
        if name not in self._zip.NameToInfo:
            raise BadFile(_("It is missing from the zip."), name)
        member = self._zip.getinfo(name)
        if member.file_size > min(limit, self._room):
            raise too_large(limit, name)
        # zipfile unpacks the other methods with no bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadFile(_("It is packed in an unusual way. Zip it again."), name)
        self._room -= member.file_size
        try:
            with self._zip.open(member) as packed:
                return packed.read(member.file_size + 1)
        except self.BROKEN as error:
            raise BadFile(_("It is damaged, or needs a password."), name) from error


@overload
def parse_json(data: bytes, *, place: str = "") -> Any: ...
@overload
def parse_json[T](data: bytes, shape: type[T], *, place: str = "") -> T: ...
def parse_json(data: bytes, shape: Any = Any, *, place: str = "") -> Any:
    """UTF-8 JSON, with or without a BOM. The error says where it is wrong."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    if marks.count(b"{") + marks.count(b"[") > MOST_CONTAINERS or marks.count(b",") > MOST_VALUES:
        raise BadFile(_("It holds more values than any story needs."), place)
    if _depth(marks) > DEEPEST:
        raise BadFile(_("It is nested too deeply."), place)
    return parse_part(data.removeprefix(codecs.BOM_UTF8), shape, place=place)


def parse_part(
    data: bytes | msgspec.Raw, shape: Any = Any, *, place: str, strict: bool = True
) -> Any:
    """Only for what `parse_json` has let through, since a part is within the whole's limits."""
    try:
        return msgspec.json.decode(data, type=shape, strict=strict)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadFile(f"{error}.", place) from error


def _depth(marks: bytes) -> int:
    """The parser would go as deep as the stack lets it, far deeper than Python can follow."""
    brackets = re.sub(rb'"[^"]*"?', b"", marks.translate(None, b",").replace(b'""', b""))
    return max(accumulate(map(_STEPS.__getitem__, brackets)), default=0)
