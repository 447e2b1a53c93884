"""What a story keeps count of, and the rules that a change to it must keep."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

MOST_TRACKERS = 500
NAME, DESCRIPTION, TEXT = 200, 2000, 2000  # Characters.
LARGEST = 10**15  # Whole numbers are exact up to here.

Name = Annotated[str, Meta(min_length=1, max_length=NAME)]
Number = (
    Annotated[int, Meta(ge=-LARGEST, le=LARGEST)] | Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
)
Value = bool | Number | Annotated[str, Meta(max_length=TEXT)]
TrackerKind = Literal["number", "counter", "flag", "text", "milestone"]


class Band(Struct, frozen=True, array_like=True):
    """A word for the values from `low` up to `high`. Only the last band includes its `high`."""

    low: Number
    high: Number
    word: Name


class Tracker(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    key: Name  # What events call it. It outlives a change of name.
    name: Name
    kind: TrackerKind = "number"
    description: Annotated[str, Meta(max_length=DESCRIPTION)] = ""
    initial: Value | None = None
    least: Number | None = None
    most: Number | None = None
    cap: Number | None = None  # The largest change in one turn.
    cooldown: Annotated[int, Meta(ge=0, le=10**6)] = 0  # In turns: 2 allows every second turn.
    bands: Annotated[tuple[Band, ...], Meta(max_length=100)] = ()
    max_length: Annotated[int, Meta(ge=1, le=TEXT)] = TEXT
    # If there are any, the narrator hears of it only while recent turns hold one of these words.
    cues: Annotated[tuple[Name, ...], Meta(max_length=100)] = ()

    def __post_init__(self) -> None:
        if self.least is not None and self.most is not None and self.least > self.most:
            raise ValueError(_("The lowest value is above the highest."))
        if self.cap is not None and self.cap < 0:
            raise ValueError(_("The largest change cannot be negative."))
        if any(band.low > band.high for band in self.bands):
            raise ValueError(_("A band ends below where it starts."))
        if self.initial is not None and self.fitted(self.initial) is None:
            raise ValueError(_("The starting value does not suit this kind of tracker."))

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "counter")

    @property
    def start(self) -> Value:
        blank = 0 if self.is_numeric else "" if self.kind == "text" else False
        given = self.fitted(blank if self.initial is None else self.initial)
        return blank if given is None else given

    def fitted(self, value: Value) -> Value | None:
        """The value within bounds, or None if it is of the wrong type."""
        if self.kind == "text":
            return value.strip()[: self.max_length] if isinstance(value, str) else None
        if not self.is_numeric:
            return value if isinstance(value, bool) else None
        if isinstance(value, bool | str) or not math.isfinite(value):
            return None
        value = max(value, -LARGEST if self.least is None else self.least)
        value = round(min(value, LARGEST if self.most is None else self.most), 6)
        return int(value) if value == int(value) else value

    def band(self, value: Value) -> str:
        if isinstance(value, str) or not self.bands:
            return ""
        words = (band.word for band in self.bands if band.low <= value < band.high)
        return next(words, self.bands[-1].word if value == self.bands[-1].high else "")


Trackers = Annotated[tuple[Tracker, ...], Meta(max_length=MOST_TRACKERS)]


def encode(trackers: Iterable[Tracker]) -> str:
    return msgspec.json.encode(list(trackers)).decode()


@lru_cache(maxsize=32)
def decode(stored: str) -> dict[str, Tracker]:
    """By key. The result is shared, so do not change it."""
    trackers: tuple[Tracker, ...] = msgspec.json.decode(stored, type=Trackers)
    return {tracker.key: tracker for tracker in trackers}
