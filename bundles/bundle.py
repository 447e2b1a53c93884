"""Our own format: a zip of readable JSON and media, with a manifest. See docs/bundle-format.md."""

import hashlib
import io
import zipfile
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from bundles.document import BadFile, File, Part, Reading, Scenario, Story
from bundles.files import MB, Archive, is_zip, parse_json

VERSION = 1
MANIFEST, STORY, SCENARIO = "storyteller.json", "story.json", "scenario.json"
PICTURE = "picture.webp"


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


def write(content: Story | Scenario) -> bytes:
    """The same content always gives the same bytes."""
    if isinstance(content, Story):
        parts = {STORY: _json(content)}
    else:
        parts = {SCENARIO: _json(msgspec.structs.replace(content, picture=None))}
        if content.picture:
            parts[PICTURE] = content.picture
    members = [Member(name, len(data), _digest(data)) for name, data in parts.items()]
    manifest = _json(Manifest("storyteller-bundle", VERSION, members))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in {MANIFEST: manifest, **parts}.items():
            # The usual level takes three times as long, to save a sixth.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def read(file: File) -> Reading | None:
    """None if the file is not a bundle."""
    if not is_zip(file.data):
        return None
    archive = Archive(file.data)
    # One that was unpacked and zipped again has a folder around it.
    found = next((name for name in archive.names if PurePosixPath(name).name == MANIFEST), None)
    if found is None:
        return None
    folder, manifest = found.removesuffix(MANIFEST), archive.read(found, MB)
    version = parse_json(manifest, Versioned, place=MANIFEST).version
    if version > VERSION:
        cause = _(
            "This bundle is from a newer Storyteller: its format is version %(version)s, and this "
            "one reads up to version %(ours)s. Update Storyteller, then import it again."
        )
        raise BadFile(cause % {"version": version, "ours": VERSION})
    members = parse_json(manifest, Manifest, place=MANIFEST).parts
    parts = {member.name: _verified(archive, folder, member) for member in members}
    content: Story | Scenario
    if set(parts) == {STORY}:
        content = parse_json(parts[STORY], Story, place=STORY)
    elif set(parts) - {PICTURE} == {SCENARIO}:
        content = parse_json(parts[SCENARIO], Scenario, place=SCENARIO)
        content.picture = parts.get(PICTURE)
    else:
        raise BadFile(_("It must list one story, or one scenario and its picture."), MANIFEST)
    return Reading(file.name, _("Storyteller bundle"), content)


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


def _verified(archive: Archive, folder: str, member: Member) -> bytes:
    data = archive.read(folder + member.name)
    if (len(data), _digest(data)) != (member.length, member.sha256):
        cause = _("Its length or checksum is not what the manifest says: it was edited or damaged.")
        raise BadFile(cause, member.name)
    return data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _json(content: Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content), indent=1)
