"""The things that can happen to a story's world. Bundles carry them as they are."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from memory.world.trackers import Name, Number, Value

SENTENCE = 500  # Characters.
Sentence = Annotated[str, Meta(min_length=1, max_length=SENTENCE)]
Remark = Annotated[str, Meta(max_length=SENTENCE)]


class _Event(Struct, frozen=True, tag=str.lower, forbid_unknown_fields=True):
    pass


class Reached(_Event, frozen=True):
    name: Name


class Met(_Event, frozen=True):
    name: Name


class Left(_Event, frozen=True):
    name: Name


class Condition(_Event, frozen=True):
    name: Name
    text: Remark


class Relation(_Event, frozen=True):
    name: Name
    text: Remark


class Gained(_Event, frozen=True):
    name: Name


class Lost(_Event, frozen=True):
    name: Name


class Given(_Event, frozen=True):
    name: Name
    to: Name


class Established(_Event, frozen=True):
    """A fact."""

    name: Sentence


class Opened(_Event, frozen=True):
    """A thread."""

    name: Sentence


class Resolved(_Event, frozen=True):
    name: Sentence


class Struck(_Event, frozen=True):
    """The player says that this place, character, item, fact or thread never belonged."""

    name: Sentence
    section: Annotated[str, Meta(pattern="^(places|people|items|facts|threads)$")]


class Changed(_Event, frozen=True):
    """A number moves, within its bounds."""

    tracker: Name
    by: Number


class Set(_Event, frozen=True):
    """A tracker takes this value, within its bounds, whatever it was."""

    tracker: Name
    value: Value


Event = (
    Reached
    | Met
    | Left
    | Condition
    | Relation
    | Gained
    | Lost
    | Given
    | Established
    | Opened
    | Resolved
    | Struck
    | Changed
    | Set
)

_decoder = msgspec.json.Decoder(list[Event])


def encode(events: Iterable[Event]) -> str:
    return msgspec.json.encode(list(events)).decode()


def decode(stored: str) -> list[Event]:
    return _decoder.decode(stored)
