"""Dividing the line into stretches, each of which gets one summary.

A stretch ends with the first telling that takes the story past a multiple of `SIZE`. That depends
only on what came before, so storylines agree on their common past, and any end is found locally.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from django.db.models import QuerySet

from stories.history.line import Line
from stories.models import Kind, Passage

SIZE = 2400  # Bytes: three or four turns, which a window of 2,048 tokens still holds whole.
TELLINGS = (Kind.OPENING, Kind.NARRATION)


class Stretch(NamedTuple):
    first_depth: int
    depth: int


class _Mark(NamedTuple):
    depth: int
    band: int


_ROOT = _Mark(0, 0)


def settled(line: Line) -> Line:
    """The line without its newest narration, so that no number of retries completes a stretch."""
    for depth, kind in _tellings(line).reverse().values_list("depth", "kind")[:1]:
        return Line(line.story_id, depth if kind == Kind.OPENING else depth - 1)
    return Line(line.story_id, 0)


def following(line: Line, depth: int) -> Stretch | None:
    """From after `depth` to the next end of a stretch, if the line reaches one."""
    start = next(_marks(_tellings(Line(line.story_id, depth)).reverse()[:1]), _ROOT)
    marks = _marks(_tellings(line, depth + 1))
    return next((Stretch(depth + 1, mark.depth) for mark in marks if mark.band > start.band), None)


def newest(line: Line, window_depth: int, earlier: int) -> list[Stretch]:
    """Oldest first: the complete stretches in the window, and `earlier` that start before it."""
    found: list[Stretch] = []
    end = None
    for mark, before in pairwise(_back_to_the_root(_marks(_tellings(line).reverse()))):
        if mark.band > before.band:
            if end:
                found.append(Stretch(mark.depth + 1, end))
                if (
                    sum(stretch.first_depth < window_depth for stretch in found[-earlier:])
                    == earlier
                ):
                    return found[::-1]
            end = mark.depth
    return ([Stretch(1, end)] if end else []) + found[::-1]


def _tellings(line: Line, first: int = 1) -> QuerySet[Passage]:
    return line.passages(first).filter(kind__in=TELLINGS)


def _marks(tellings: QuerySet[Passage]) -> Iterator[_Mark]:
    """Lazily, so that SQLite reads no further along the line than the caller does."""
    for depth, extent in tellings.values_list("depth", "extent").iterator(32):
        yield _Mark(depth, extent // SIZE)


def _back_to_the_root(marks: Iterable[_Mark]) -> Iterator[_Mark]:
    yield from marks
    yield _ROOT
