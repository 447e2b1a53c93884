"""What holds for every embedder: any text at all gives one unit vector."""

import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from storyteller.engines import failures
from storyteller.engines.link import Link
from storyteller.engines.protocol import Overflow

EMBED_SECONDS = 5 * 60.0  # For one batch, loading the model included.
BATCH = 32
MAX_CHARACTERS = 8000

Ask = Callable[[list[str]], Awaitable[Any]]


async def embed(link: Link, texts: Sequence[str], ask: Ask) -> list[list[float]]:
    """Embed in batches. A text too long for the model is known by its beginning."""
    # Servers refuse a blank text, or leave its vector out.
    usable = [text.strip()[:MAX_CHARACTERS] or "." for text in texts]
    vectors: list[list[float]] = []
    with failures.understanding(link.name):
        for start in range(0, len(usable), BATCH):
            vectors += map(_unit, await _fitted(usable[start : start + BATCH], ask))
    if len(vectors) != len(texts) or len(set(map(len, vectors))) > 1:
        raise failures.Garbled(link.name)
    return vectors


async def _fitted(texts: list[str], ask: Ask) -> list[Any]:
    try:
        return list(await ask(texts))
    except Overflow:
        if len(texts) > 1:
            return [vector for text in texts for vector in await _fitted([text], ask)]
        if len(texts[0]) < 16:
            raise
        return await _fitted([texts[0][: len(texts[0]) * 2 // 3]], ask)


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("The vector has no direction.")
    return [value / length for value in vector]
