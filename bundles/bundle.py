"""Our own format: a zip of readable JSON and media, with a manifest. See docs/bundle-format.md."""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from bundles.document import BadFile, File, Opened, Part, Reading, Scenario, Story
from bundles.files import (
    LARGEST_BUNDLE,
    LARGEST_UNPACKED,
    MB,
    Archive,
    is_zip,
    parse_json,
    too_large,
)
from stories.pictures import cleaning, files

VERSION = 1
PIECE = 4 * MB
MANIFEST, STORY, SCENARIO = "storyteller.json", "story.json", "scenario.json"
PICTURE = "picture.webp"
A_PICTURE = re.compile(r"pictures/([0-9a-f]{64})\.webp")


class Member(Part):
    """One file of the bundle."""

    name: str
    length: Annotated[int, Meta(ge=0)]
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class Versioned(Struct):
    """All that every version's manifest is sure to have."""

    format: Literal["storyteller-bundle"]
    version: Annotated[int, Meta(ge=1)]


class Manifest(Versioned):
    """What a bundle holds."""

    parts: list[Member]


class _Outlet(io.BytesIO):
    """Can be emptied between two members, since zipfile goes back only within the last one."""

    gone = 0

    def tell(self) -> int:
        return self.gone + super().tell()

    def seek(self, place: int, whence: int = io.SEEK_SET) -> int:
        return self.gone + super().seek(place - self.gone)

    def take(self) -> bytes:
        held = self.getvalue()
        self.gone += len(held)
        self.truncate(super().seek(0))
        return held


def write(content: Story | Scenario) -> bytes:
    return b"".join(pour(content))


def pour(content: Story | Scenario) -> Iterator[bytes]:
    """A piece at a time, however many pictures. The same content always gives the same bytes."""
    if isinstance(content, Story):
        parts = {STORY: _json(content)}
    else:
        parts = {SCENARIO: _json(msgspec.structs.replace(content, picture=None))}
        if content.picture:
            parts[PICTURE] = content.picture
    packed, members = _Outlet(), []
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in chain(parts.items(), _pictures(content)):
            members.append(Member(name, len(data), _digest(data)))
            _add(archive, name, data)
            if packed.tell() - packed.gone > PIECE:
                yield packed.take()
        _add(archive, MANIFEST, _json(Manifest("storyteller-bundle", VERSION, members)))
    yield packed.take()


def _pictures(content: Story | Scenario) -> Iterator[tuple[str, bytes]]:
    """One that is missing or damaged is passed over, and the import says so."""
    for digest in content.digests():
        if data := files.sound(digest):
            yield f"pictures/{digest}.webp", data


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    # The usual level takes three times as long, to save a sixth.
    method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
    archive.writestr(zipfile.ZipInfo(name), data, method, compresslevel=1)


def read(file: File | Opened) -> Reading | None:
    """None if the file is not a bundle. Its pictures are read later, so it must stay open."""
    stream = file.stream if isinstance(file, Opened) else io.BytesIO(file.data)
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if not is_zip(stream.read(4)):
        return None
    if length > LARGEST_BUNDLE:
        raise too_large(LARGEST_BUNDLE)
    archive = Archive(stream)
    # One that was unpacked and zipped again has a folder around it.
    found = next((name for name in archive.names if PurePosixPath(name).name == MANIFEST), None)
    if found is None:
        return None
    folder, manifest = found.removesuffix(MANIFEST), archive.read(found, 8 * MB)
    version = parse_json(manifest, Versioned, place=MANIFEST).version
    if version > VERSION:
        cause = _(
            "This bundle is from a newer Storyteller: its format is version %(version)s, and this "
            "one reads up to version %(ours)s. Update Storyteller, then import it again."
        )
        raise BadFile(cause % {"version": version, "ours": VERSION})
    members = parse_json(manifest, Manifest, place=MANIFEST).parts
    parts, pictures = {}, dict[str, Callable[[], bytes]]()
    for member in members:
        if named := A_PICTURE.fullmatch(member.name):
            pictures[named[1]] = partial(_verified, archive, folder, member, cleaning.LARGEST)
        else:
            parts[member.name] = _verified(archive, folder, member)
    archive.allow(length)  # Pictures do not pack, so together they are no larger than the zip.
    content: Story | Scenario
    if set(parts) == {STORY}:
        content = parse_json(parts[STORY], Story, place=STORY)
    elif set(parts) - {PICTURE} == {SCENARIO}:
        content = parse_json(parts[SCENARIO], Scenario, place=SCENARIO)
        content.picture = parts.get(PICTURE)
    else:
        raise BadFile(_("It must list one story, or one scenario and its picture."), MANIFEST)
    return Reading(file.name, _("Storyteller bundle"), content, pictures=pictures)


def schema() -> dict[str, Any]:
    (manifest, story, scenario), shapes = msgspec.json.schema_components(
        [Manifest, Story, Scenario]
    )
    del shapes["Scenario"]["properties"]["picture"]  # It is a part of its own.
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Storyteller bundle, version {VERSION}",
        "anyOf": [manifest, story, scenario],
        "$defs": shapes,
    }


def _verified(
    archive: Archive, folder: str, member: Member, limit: int = LARGEST_UNPACKED
) -> bytes:
    data = archive.read(folder + member.name, limit)
    if (len(data), _digest(data)) != (member.length, member.sha256):
        cause = _("Its length or checksum is not what the manifest says: it was edited or damaged.")
        raise BadFile(cause, member.name)
    return data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _json(content: Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content), indent=1)
