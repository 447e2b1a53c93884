"""Shortening a note to its room."""

import re
from bisect import bisect_right
from collections.abc import Callable

BREAKS = (re.compile(r"\n|[.!?]\s|[。！？।؟]"), re.compile(r"\s"))
LONGEST_TOKEN = 12  # Characters; it only bounds the search.


def fitting(text: str, room: int, cost: Callable[[str], int]) -> int:
    """How much of the text fits, ending on a sentence or a word if that wastes little."""
    lengths = range(1, min(len(text), room * LONGEST_TOKEN) + 1)
    if len(lengths) == len(text) and cost(text) <= room:
        return len(text)
    most = bisect_right(lengths, room, key=lambda length: cost(text[:length]))
    for pattern in BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, most // 2, most)]:
            return ends[-1]
    return most
