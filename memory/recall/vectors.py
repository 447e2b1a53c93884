"""Vectors, kept at three bits a dimension and scanned at one. None stays in memory.

Import this module lazily, since NumPy is slow to load.
"""

import hashlib
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memory.recall.models import ID_BITS, Piece, Shelf
from memory.recall.pieces import OWN_SHELF, shelf_at

BITS = 3
STEP = 0.586  # In standard deviations: the spacing of eight levels that best fits a bell curve.
SHELVES_AT_ONCE = 96
SHORTLIST = 1536  # Of those shelves' pieces, by matching signs.
SAMPLE = 512  # Pieces, from which to judge what is usual.
NEIGHBOURS = 16
CROWD = 0.6
SHELVED = ("space", "vector", "depth", "pk", "charge")
PRIOR = 30  # So that a short story's few pieces are not taken for the usual.


def pack(values: Sequence[float]) -> bytes:
    """One plane of bits after another, with the signs first."""
    vector = _spread(values)
    levels = np.floor(vector * math.sqrt(len(vector)) / STEP) + 2 ** (BITS - 1)
    codes = levels.clip(0, 2**BITS - 1).astype(np.uint8)
    return np.packbits([codes >> shift & 1 for shift in reversed(range(BITS))]).tobytes()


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


@dataclass(frozen=True)
class Probe:
    """A text's vector, and what all of a story's pieces have in common.

    Unless that is taken off, whatever is most like the story as a whole seems near to everything.
    """

    query: NDArray[np.float32]
    usual: NDArray[np.float32]
    nearest: list[int]  # The likeliest pieces, going by signs alone.

    def nearness(self, packed: Sequence[bytes]) -> list[float | None]:
        """From 0 for the usual piece to about 1. None for a vector of another length, or none."""
        size = len(self.query) * BITS // 8
        planes = np.frombuffer(b"".join(p for p in packed if len(p) == size), np.uint8)
        bits = np.unpackbits(planes).reshape(-1, BITS, len(self.query))
        codes = sum(bits[:, plane] << (BITS - 1 - plane) for plane in range(BITS))
        levels = np.asarray(codes, np.float32) - (2**BITS - 1) / 2
        units = levels / np.linalg.norm(levels, axis=1, keepdims=True)
        room = max(1 - float(np.square(self.usual).sum()), 0.1)
        own = units - self.usual
        found = iter(_dot(own, self.query - self.usual) / room - CROWD * _crowding(own))
        return [float(next(found)) if len(p) == size else None for p in packed]


def probe(values: Sequence[float], story_id: int, space: int, before: int, count: int) -> Probe:
    """Search the pieces above a depth. A draft, its Send and each Retry share one scan."""
    return _scan(tuple(values), story_id, space, before, count, _stock(story_id, before))


def _stock(story_id: int, before: int) -> Hashable:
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


@lru_cache(maxsize=16)
def _scan(
    values: tuple[float, ...], story_id: int, space: int, before: int, count: int, stock: Hashable
) -> Probe:
    query = _spread(values)
    usual = np.zeros_like(query)
    best: dict[float, int] = {}  # By loss, so that a move made 100 times takes one place.
    for slots, charges, signs in _shelves(story_id, space, len(query) // 64, before):
        places = np.flatnonzero(slots < before << ID_BITS)
        if not best and len(places):
            sample = _bits(signs[:, places[:: len(places) // SAMPLE + 1]])
            leaning = (2 * sample.sum(axis=0) - len(sample)) / (len(sample) + PRIOR)
            usual = leaning * (math.pi / 2 / len(query)) ** 0.5
        own = query - usual
        signs ^= np.packbits(own >= 0).view(np.uint64)[:, None]
        # Losses are in hundredths of a cosine, as charges are.
        if len(places) > SHORTLIST:
            differing = np.bitwise_count(signs).sum(axis=0, dtype=np.uint16)
            rough = (differing * np.float32(100 * math.pi / len(own)) + charges)[places]
            places = np.sort(places[np.argpartition(rough, SHORTLIST)[:SHORTLIST]])
        # A sign that differs matters as much as the query leans on that dimension.
        leans = np.abs(own) * np.float32(100 * (2 * math.pi / len(own)) ** 0.5)
        losses = _dot(_bits(signs[:, places]), leans) + charges[places]
        losses, first = np.unique(losses, return_index=True)
        found = zip(losses[:count].tolist(), slots[places[first]].tolist(), strict=False)
        best = dict(found) | best
    return Probe(query, usual, [best[loss] % 2**ID_BITS for loss in sorted(best)[:count]])


def _crowding(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much more than the others each is like its neighbours.

    A piece that is like many others is near to a text by its theme, and not by what it tells.
    """
    if len(vectors) <= 2 * NEIGHBOURS:
        return np.zeros(len(vectors), np.float32)
    signs = np.packbits(vectors >= 0, axis=1).view(np.uint64).T.copy()
    differing = np.bitwise_count(signs[:, :, None] ^ signs[:, None]).sum(axis=0, dtype=np.uint16)
    angles = np.sort(differing)[:, 1 : NEIGHBOURS + 1] * np.float32(math.pi / vectors.shape[1])
    likeness = np.cos(angles).mean(axis=1)
    return np.asarray(likeness - likeness.mean())


def _shelves(
    story_id: int, space: int, width: int, before: int
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint8], NDArray[np.uint64]]]:
    """Slots, charges and signs, some shelves at a time, from the newest turns back."""
    select = (
        "SELECT slots, signs, charges, number FROM recall_shelf WHERE story_id = %s AND space = %s"
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"{select} AND number = %s UNION ALL {select} AND number <= %s ORDER BY number DESC",
            [story_id, space, OWN_SHELF, story_id, space, shelf_at(before - 1)],
        )
        while fetched := cursor.fetchmany(SHELVES_AT_ONCE):
            if rows := [row for row in fetched if len(row[1]) == len(row[0]) * width]:
                signs = [np.frombuffer(row[1], np.uint64).reshape(width, -1) for row in rows]
                slots = np.frombuffer(b"".join(row[0] for row in rows), "<i8")
                charges = np.frombuffer(b"".join(row[2] for row in rows), np.uint8)
                yield slots, charges, np.hstack(signs)


def _bits(signs: NDArray[np.uint64]) -> NDArray[np.float32]:
    rows = np.ascontiguousarray(signs.T).view(np.uint8)
    return np.unpackbits(rows, axis=1).astype(np.float32)


def _spread(values: Sequence[float]) -> NDArray[np.float32]:
    """A fixed rotation, which keeps every cosine and fills whole 64-bit words.

    Some models put much of a vector in a few dimensions, which a few bits each would lose.
    """
    flips = np.frombuffer(hashlib.shake_128(b"recall").digest(len(values)), np.int8) < 0
    vector = np.asarray(values, np.float32) * np.where(flips, -1, 1)
    waves = np.fft.fft(vector, -(-len(values) // 64) * 64, norm="ortho")
    return np.asarray(waves.real - waves.imag, np.float32)


def _dot(rows: NDArray[np.float32], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Not `@`, whose threads would take the processor from the narrator."""
    return np.asarray(np.einsum("ij,j->i", rows, vector))
