"""Making texts fit a number of tokens."""

from collections.abc import Sequence

from memory import sentences
from memory.scene import Cost


def start_of(text: str, tokens: int, cost: Cost) -> str:
    """Never nothing, so that a text which is read in parts comes to an end."""
    return text[: sentences.fitting(text, tokens, cost) or 1]


def share(texts: Sequence[str], tokens: int, cost: Cost) -> list[str]:
    """Shorten the longest, sentence by sentence, and then drop the oldest but for the first.

    The first, which is the roll-up, counts as half its length. A dropped one comes back empty.
    """
    kept = [sentences.split(text) for text in texts]
    for parts in kept:
        # Or one endless sentence would push out the rest.
        if parts and cost(parts[0]) > tokens / 2:
            parts[:] = [start_of(parts[0], tokens // 2, cost)]
    costs = [cost("".join(parts)) if parts else 0 for parts in kept]
    while sum(costs) > tokens:
        divisible = [i for i, parts in enumerate(kept) if len(parts) > 1]
        if divisible:
            index = max(divisible, key=lambda i: costs[i] if i else costs[i] / 2)
        else:
            index = next((i for i, parts in enumerate(kept) if i and parts), 0)
        kept[index].pop()
        costs[index] = cost("".join(kept[index])) if kept[index] else 0
    return ["".join(parts).strip() for parts in kept]
