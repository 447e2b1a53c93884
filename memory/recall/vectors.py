"""Vectors, kept at three bits a dimension and scanned at one.

Import this module lazily, since NumPy is slow to load.
"""

import hashlib
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from memory.recall import shelves
from memory.recall.models import BITS, ID_BITS

STEP = 0.586  # In standard deviations: the spacing of eight levels that best fits a bell curve.
SHORTLIST = 1536  # Of each stack's pieces, by matching signs.
SAMPLE = 512  # Pieces, from which to judge what is usual.
NEIGHBOURS = 16
CROWD = 0.6
PRIOR = 30  # So that a short story's few pieces are not taken for the usual.

_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


def pack(values: Sequence[float]) -> bytes:
    """One plane of bits after another, with the signs first."""
    vector = _spread(values)
    levels = np.floor(vector * math.sqrt(len(vector)) / STEP) + 2 ** (BITS - 1)
    codes = levels.clip(0, 2**BITS - 1).astype(np.uint8)
    return np.packbits([codes >> shift & 1 for shift in reversed(range(BITS))]).tobytes()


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
    stock = shelves.stock(story_id, before)
    return _scan(tuple(values), story_id, space, before, count, stock)


@lru_cache(maxsize=16)
def _scan(
    values: tuple[float, ...], story_id: int, space: int, before: int, count: int, stock: Hashable
) -> Probe:
    query, end = _spread(values), before << ID_BITS
    stacks = shelves.stacks(story_id, space, len(query) // 64, before)
    newest = next(stacks)
    usual = _usual(newest.signs, np.flatnonzero(newest.slots < end))
    own = query - usual
    wanted = np.packbits(own >= 0).view(np.uint64)
    # Losses are in hundredths of a cosine, as charges are. A sign that differs matters as much as
    # the query leans on that dimension, and these are the sums for each byte that might differ.
    leans = np.abs(own) * np.float32(100 * (2 * math.pi / len(own)) ** 0.5)
    sums = np.einsum("pb,vb->pv", leans.reshape(-1, 8), _BITS_OF_A_BYTE)
    losses, slots = [], []
    for stack in chain([newest], stacks):
        places = _shortlist(stack, wanted, end)
        differing = (stack.signs.T[places] ^ wanted).view(np.uint8)
        each = sums.take(differing + np.arange(0, sums.size, 256))
        losses.append(np.einsum("ij->i", each) + stack.charges[places])
        slots.append(stack.slots[places])
    # A move that was made 100 times has one loss, and takes one place.
    _, first = np.unique(np.concatenate(losses), return_index=True)
    return Probe(query, usual, (np.concatenate(slots)[first[:count]] % 2**ID_BITS).tolist())


def _usual(signs: NDArray[np.uint64], places: NDArray[np.intp]) -> NDArray[np.float32]:
    sample = np.unpackbits(signs.T[places[:: len(places) // SAMPLE + 1]].view(np.uint8), axis=1)
    ones = sample.sum(axis=0, dtype=np.uint16).astype(np.float32)
    leaning = (2 * ones - len(sample)) / (len(sample) + PRIOR)
    return np.asarray(leaning * (math.pi / 2 / len(ones)) ** 0.5, np.float32)


def _shortlist(stack: shelves.Stack, wanted: NDArray[np.uint64], end: int) -> NDArray[np.intp]:
    """Where the likeliest are, of those with a slot before `end`, by how many signs match."""
    is_searched = stack.slots < end
    if np.count_nonzero(is_searched) <= SHORTLIST:
        return np.flatnonzero(is_searched)
    differing = np.zeros(len(stack.slots), np.uint16)
    for words, word in zip(stack.signs, wanted, strict=True):
        differing += np.bitwise_count(words ^ word)
    rough = differing * np.float32(100 * math.pi / 64 / len(wanted)) + stack.charges
    rough[~is_searched] = np.inf
    return np.sort(np.argpartition(rough, SHORTLIST)[:SHORTLIST])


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
