"""The signs of the vectors, stored so that a scan reads few rows.

Import this module lazily, since NumPy is slow to load.
"""

import json
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memory.recall.models import BITS, ID_BITS, Piece, Shelf
from memory.recall.pieces import OWN_SHELF, shelf_at

SHELVED = ("space", "vector", "depth", "pk", "charge")
# The newest shelves change as the story is played, so each scan reads one or two times this many.
FRESH = 24
# Reading is most of a scan, so older ones stay in memory, in stacks of a few megabytes.
SHELVES_A_STACK, STACKS_HELD = 96, 20


class Stack(NamedTuple):
    """Some shelves' pieces. Each is a column of `signs`."""

    slots: NDArray[np.int64]
    charges: NDArray[np.uint8]
    signs: NDArray[np.uint64]


def restock(story_id: int, numbers: Iterable[int], space: int | None = None) -> None:
    """Make shelves agree with their listed pieces. Each holds vectors of one space only."""
    for number in numbers:
        embedded = Piece.objects.filter(story=story_id, listed=True, shelf=number)
        rows = list(embedded.exclude(vector=b"").values_list(*SHELVED))
        Shelf.objects.filter(story=story_id, number=number).delete()
        if not rows:
            continue
        kept = [row for row in rows if row[0] == (space or rows[0][0])]
        if not kept:
            continue
        size = len(kept[-1][1])
        kept = [row for row in kept if len(row[1]) == size]
        signs = np.frombuffer(b"".join(row[1][: size // BITS] for row in kept), np.uint64)
        Shelf.objects.create(
            story_id=story_id,
            number=number,
            space=kept[0][0],
            slots=np.array([(row[2] << ID_BITS) + row[3] for row in kept], "<i8").tobytes(),
            charges=bytes(row[4] for row in kept),
            # Word by word rather than piece by piece, which NumPy adds up several times faster.
            signs=signs.reshape(len(kept), -1).T.tobytes(),
        )


def stock(story_id: int, before: int) -> Hashable:
    """Changes with what a scan would read. A restocked shelf gets a new id."""
    last = shelf_at(before - 1)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT count(*), max(others.id), last.space, last.slots
            FROM (SELECT 1) LEFT JOIN recall_shelf last ON last.story_id = %s AND last.number = %s
            JOIN (
                SELECT id FROM recall_shelf WHERE story_id = %s AND number < %s UNION ALL
                SELECT id FROM recall_shelf WHERE story_id = %s AND number = %s UNION ALL SELECT 0
            ) others
            """,
            [story_id, last, story_id, last, story_id, OWN_SHELF],
        )
        *others, packed = cursor.fetchone()
    # The last shelf also takes the pieces of the window, which are not searched.
    slots = np.frombuffer(packed or b"", "<i8")
    return (*others, slots[slots < before << ID_BITS].tobytes())


def stacks(story_id: int, space: int, width: int, before: int) -> Iterator[Stack]:
    """All that may lie above a depth, the newest first. `width` is in 64-bit words."""
    select = "SELECT id, number FROM recall_shelf WHERE story_id = %s AND number"
    with connection.cursor() as cursor:
        cursor.execute(
            f"{select} <= %s UNION ALL {select} = %s ORDER BY number",
            [story_id, shelf_at(before - 1), story_id, OWN_SHELF],
        )
        ids = [pk for pk, _number in cursor.fetchall()]
    older = max(len(ids) // FRESH - 1, 0) * FRESH
    yield _read(tuple(ids[older:]), space, width)
    for at, stacked in reversed([*enumerate(batched(ids[:older], SHELVES_A_STACK, strict=False))]):
        place, key = _place(story_id, at), (stacked, space, width)
        if (stack := place.get(key)) is None:
            place.clear()
            stack = place[key] = _read(*key)
        yield stack


@lru_cache(maxsize=STACKS_HELD)
def _place(story_id: int, at: int) -> dict[Hashable, Stack]:
    """For one stack, so that a restocked one takes its old place and no other's."""
    return {}


def _read(ids: tuple[int, ...], space: int, width: int) -> Stack:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT slots, charges, signs FROM json_each(%s) wanted "
            "CROSS JOIN recall_shelf shelf ON shelf.id = wanted.value "
            "WHERE space = %s AND length(signs) = length(slots) * %s",
            [json.dumps(ids[::-1]), space, width],
        )
        slots, charges, signs = zip((b"", b"", b""), *cursor.fetchall(), strict=True)
    return Stack(
        np.frombuffer(b"".join(slots), "<i8"),
        np.frombuffer(b"".join(charges), np.uint8),
        np.concatenate([np.frombuffer(each, np.uint64).reshape(width, -1) for each in signs], 1),
    )
