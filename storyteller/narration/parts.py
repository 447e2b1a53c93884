"""A prompt is a list of labelled parts, which join into chat messages."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import Literal

from memory.scene import Note
from storyteller.engines.protocol import Message

Role = Literal["system", "user", "assistant"]


class Section(StrEnum):
    FIXED = "fixed"
    SUMMARY = "summary"
    STORY = "story"
    NOTES = "notes"
    CUE = "cue"  # Our own words around the story's.


@dataclass(frozen=True, slots=True)
class Part:
    role: Role
    section: Section
    text: str
    label: str = ""
    why: str = ""
    score: float | None = None
    passage_id: int | None = None
    wording: int = 0  # Set when the text is the passage's own, or the end of it.
    depth: int = 0  # The deepest passage that it draws on.
    picture: str = ""  # The digest of one that is shown before the text.


def note_part(note: Note, role: Role, section: Section, text: str) -> Part:
    about = note.label, note.why, note.score, note.passage_id
    return Part(role, section, text, *about, depth=note.depth, picture=note.picture)


def messages(parts: Iterable[Part]) -> list[Message]:
    return [_message(role, run) for role, run in groupby(parts, attrgetter("role"))]


def _message(role: Role, parts: Iterable[Part]) -> Message:
    content, pictures = "", []
    for part in parts:
        if part.picture:
            pictures.append((len(content), part.picture))
        content += part.text
    return Message(role, content, tuple(pictures))


def common_start(this: str, that: str) -> int:
    """How many characters two texts share at their start."""
    return bisect_left(range(len(this)), True, key=lambda at: not that.startswith(this[: at + 1]))


def length(prompt: Sequence[Message]) -> int:
    return sum(len(message.content) for message in prompt)


def shared_length(these: Sequence[Message], those: Sequence[Message]) -> int:
    """How many characters two prompts have in common at their start."""
    shared = 0
    for this, that in zip(these, those, strict=False):
        if this.role != that.role:
            break
        if this != that:
            words = common_start(this.content, that.content)
            return shared + min([words, *(at for at, _ in {*this.pictures} ^ {*that.pictures})])
        shared += len(this.content)
    return shared


def first_characters(prompt: Sequence[Message], count: int) -> list[Message]:
    start = []
    for message in prompt:
        if count <= 0:
            break
        pictures = tuple(picture for picture in message.pictures if picture[0] < count)
        start.append(Message(message.role, message.content[:count], pictures))
        count -= len(message.content)
    return start
