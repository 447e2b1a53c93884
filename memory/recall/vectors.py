"""Vectors, kept at three bits a dimension and scanned at one. Nothing stays in memory.

Import this module only where it is needed, since NumPy is slow to load.
"""

import hashlib
import math
from collections.abc import Iterable, Sequence

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memory.recall.models import ID_BITS, Piece, Shelf
from memory.recall.pieces import OWN_SHELF, shelf_at

BITS = 3
STEP = 0.586  # In standard deviations: the spacing of eight levels that best fits a bell curve.
SHELVES_AT_ONCE = 96
SHORTLIST = 768  # Of those shelves' pieces, by matching signs.
PRIOR = 4  # So that a story's only memory is not taken for the usual.


def pack(values: Sequence[float]) -> bytes:
    """One plane of bits after another, with the signs first."""
    vector = _spread(values)
    levels = np.floor(vector * math.sqrt(len(vector)) / STEP) + 2 ** (BITS - 1)
    codes = levels.clip(0, 2**BITS - 1).astype(np.uint8)
    return np.packbits([codes >> shift & 1 for shift in reversed(range(BITS))]).tobytes()


def cosines(values: Sequence[float], packed: Sequence[bytes]) -> list[float | None]:
    """None for a vector of another length, or none at all."""
    query = _spread(values)
    size = len(query) * BITS // 8
    planes = np.frombuffer(b"".join(p for p in packed if len(p) == size), np.uint8)
    bits = np.unpackbits(planes).reshape(-1, BITS, len(query))
    codes = sum(bits[:, plane] << (BITS - 1 - plane) for plane in range(BITS))
    levels = np.asarray(codes, np.float32) - (2**BITS - 1) / 2
    found = iter(_dot(levels, query) / np.linalg.norm(levels, axis=1))
    return [float(next(found)) if len(p) == size else None for p in packed]


def restock(story_id: int, numbers: Iterable[int], space: int | None = None) -> None:
    """Make shelves agree with their listed pieces. Each holds vectors of one space only."""
    for number in numbers:
        embedded = Piece.objects.filter(story=story_id, listed=True, shelf=number)
        rows = list(embedded.exclude(vector=b"").values_list("space", "vector", "depth", "pk"))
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
            # Word by word rather than piece by piece, which NumPy adds up several times faster.
            signs=signs.reshape(len(kept), -1).T.tobytes(),
        )


def nearest(
    story_id: int, space: int, values: Sequence[float], before: int, count: int
) -> tuple[list[int], float]:
    """The likeliest pieces above a depth, and the cosine that is usual among them all."""
    query = _spread(values)
    wanted = np.packbits(query >= 0).view(np.uint64)[:, None]
    best: list[tuple[float, int]] = []
    seen, differing = 0, 0
    with connection.cursor() as cursor:
        select = "SELECT slots, signs FROM recall_shelf WHERE story_id = %s AND space = %s"
        cursor.execute(
            f"{select} AND number <= %s UNION ALL {select} AND number = %s",
            [story_id, space, shelf_at(before - 1), story_id, space, OWN_SHELF],
        )
        while fetched := cursor.fetchmany(SHELVES_AT_ONCE):
            shelves = [row for row in fetched if len(row[1]) == len(row[0]) * len(wanted)]
            if not shelves:
                continue
            slots = np.frombuffer(b"".join(row[0] for row in shelves), "<i8")
            signs = np.hstack(
                [np.frombuffer(row[1], np.uint64).reshape(len(wanted), -1) for row in shelves]
            )
            signs ^= wanted
            places = np.flatnonzero(slots < before << ID_BITS)
            distances = np.bitwise_count(signs).sum(axis=0, dtype=np.int32)[places]
            seen, differing = seen + len(places), differing + int(distances.sum())
            if len(places) > SHORTLIST:
                places = places[np.argpartition(distances, SHORTLIST)[:SHORTLIST]]
            # A sign that differs matters as much as the query leans on that dimension.
            misses = np.unpackbits(np.ascontiguousarray(signs[:, places].T).view(np.uint8), axis=1)
            losses = _dot(misses.astype(np.float32), np.abs(query))
            top = np.argsort(losses, kind="stable")[:count]
            best += zip(losses[top].tolist(), slots[places[top]].tolist(), strict=True)
    usual = math.cos(math.pi * differing / (seen * len(query))) if seen else 0.0
    return [slot % 2**ID_BITS for _, slot in sorted(best)[:count]], usual * seen / (seen + PRIOR)


def _spread(values: Sequence[float]) -> NDArray[np.float32]:
    """A fixed rotation, which keeps every cosine and fills whole 64-bit words.

    Some models put much of a vector in a few dimensions, which a few bits each would lose.
    """
    flips = np.frombuffer(hashlib.shake_128(b"recall").digest(len(values)), np.int8) < 0
    vector = np.asarray(values, np.float32) * np.where(flips, -1, 1)
    waves = np.fft.fft(vector, -(-len(values) // 64) * 64, norm="ortho")
    return (waves.real - waves.imag).astype(np.float32)


def _dot(rows: NDArray[np.float32], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Not `@`, whose threads would take the processor from the narrator."""
    return np.asarray(np.einsum("ij,j->i", rows, vector))
