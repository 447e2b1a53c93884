"""Making texts fit a number of tokens."""

from collections.abc import Sequence

from memory.scene import Cost
from memory.summaries.grounding import sentences

MOST_CHARACTERS_A_TOKEN = 10


def start_of(text: str, tokens: int, cost: Cost) -> str:
    """As much as fits, up to the end of a sentence if there is one near."""
    start = text[: max(tokens, 1) * MOST_CHARACTERS_A_TOKEN]
    while len(start) > 1 and (spent := cost(start)) > tokens:
        start = start[: max(min(len(start) - 1, len(start) * tokens // spent), 1)]
    if len(start) == len(text):
        return text
    whole = "".join(sentences(start)[:-1])
    return whole if len(whole) > len(start) / 2 else start


def share(texts: Sequence[str], tokens: int, cost: Cost) -> list[str]:
    """Shorten the longest, sentence by sentence, and then drop the oldest but for the first.

    The first, which is the roll-up, counts as half its length. A dropped one comes back empty.
    """
    kept = [sentences(text) for text in texts]
    for parts in kept:
        if (
            parts and cost(parts[0]) > tokens / 2
        ):  # Or one endless sentence would push out the rest.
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
