"""Whether the story needs a new direction. Pure: the same line always gives the same review."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from memory.direction.repetition import Echo, Phrase, wording

COMPARED = 8  # The newest narrations, which are compared with one another.
JUDGED, REPEATING = 3, 2  # It is a loop when 2 of the newest 3 repeat.
BORROWED = 0.35  # A narration repeats when this share of its words came before.
EVIDENCE = 3


class Narrated(NamedTuple):
    turn: int
    text: str


@dataclass(frozen=True)
class Repeat:
    quote: str
    turns: tuple[int, ...]


@dataclass(frozen=True)
class Review:
    repeats: tuple[Repeat, ...]  # None, if it is due only because so many turns have passed.
    interval: int


def decide(narrations: Sequence[Narrated], interval: int) -> Review | None:
    """Given the line's accepted narrations since the last answer, oldest first."""
    if not interval:
        return None
    repeats = _repeats(tuple(narrations[-COMPARED:]))
    return Review(repeats, interval) if repeats or len(narrations) >= interval else None


@lru_cache(maxsize=64)  # Every device asks after every change, in each story that is open.
def _repeats(narrations: tuple[Narrated, ...]) -> tuple[Repeat, ...]:
    wordings = [wording(narration.text) for narration in narrations]
    earlier: set[Phrase] = set()
    repeating: list[list[Echo]] = []
    for place, own in enumerate(wordings):
        if place >= len(wordings) - JUDGED:
            echoes = list(own.echoes(earlier))
            if own.share(echoes) >= BORROWED:
                repeating.append(echoes)
        earlier.update(own.phrases)
    if len(repeating) < REPEATING:
        return ()

    repeats: list[Repeat] = []
    listed: set[Phrase] = set()
    for echo in sorted((e for echoes in repeating for e in echoes), key=lambda e: -e.length):
        if len(repeats) < EVIDENCE and listed.isdisjoint(echo.phrases):
            listed |= echo.phrases
            shared = [len(echo.phrases.intersection(own.phrases)) for own in wordings]
            # Not the turns that only share a few of its words, unless it is pieced from them.
            least = sorted(shared)[-2] / 2
            turns = (n.turn for n, count in zip(narrations, shared, strict=True) if count >= least)
            repeats.append(Repeat(echo.quote, tuple(turns)))
    return tuple(repeats)
