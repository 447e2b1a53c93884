"""Where sentences end, in any script, and cutting text there."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache

_CLOSERS = "[\"'”’»)\\]」』）*_]*+"
# A full stop does not count after a title or an initial.
_STOP = (
    r"[.!?…؟।](?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\b[A-HJ-Z]\.)" + _CLOSERS
)
_WIDE_STOP = f"[。！？]{_CLOSERS}"  # It needs no space after it.

# Patterns. `END` stops before the space, and `GAP` takes it, so is safe at the edge of a search.
END = rf"(?:{_STOP}(?!\S)|{_WIDE_STOP})"
GAP = rf"(?:{_STOP}\s++|{_WIDE_STOP}\s*+)"
LONGEST_TOKEN = 12  # Characters; it only bounds the search.

_SENTENCE = re.compile(rf".*?(?:{GAP}|\n|$)")


def split(text: str) -> list[str]:
    """With their spacing, so that they join up again."""
    return [found for found in _SENTENCE.findall(text) if found]


def is_finished(sentence: str) -> bool:
    return re.search(rf"{END}\s*$", sentence) is not None


def cut(text: str, first: int, last: int, breaks: Iterable[str]) -> int:
    """Where the last break between two places ends, or else `last`. The best pattern is first."""
    found = (_up_to(pattern).match(text, first, last) for pattern in breaks)
    return next((match.end() for match in found if match), last)


def fitting(text: str, room: int, cost: Callable[[str], int]) -> int:
    """How much of the text fits, ending on a sentence or a word if that wastes little."""
    lengths = range(1, min(len(text), room * LONGEST_TOKEN) + 1)
    if len(lengths) == len(text) and cost(text) <= room:
        return len(text)
    most = bisect_right(lengths, room, key=lambda length: cost(text[:length]))
    return cut(text, most // 2, most, (rf"\n|{GAP}", r"\s"))


@cache
def _up_to(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?s).*(?:{pattern})")
