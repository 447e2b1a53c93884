"""Keeping only what a model's answer has in common with the story that it was asked about.

Small models invent, and slip into telling what happens next. This compares words, not meanings,
so it needs no model and works in any script.
"""

import re
from collections.abc import Iterable

from memory import sentences
from memory.recall.words import terms

WORD = re.compile(r"[^\W\d]+|\d+")
NUMBER = re.compile(r"[A-Za-z]*\d[A-Za-z\d]*")
STEM = 5  # Letters. In a language that has no stemmer here, what follows is mostly inflection.
SAME = 0.8  # A sentence that shares this much with an earlier one repeats it.
MANY_CAPITALS = 0.25  # Of the words. Past this, as in German, a capital does not mark a name.


def grounded(claims: Iterable[str], source: str, share: float) -> list[str]:
    """The claims that have `share` of their words, and every name and number, from the source."""
    known = _stems(source)
    has_names = len(_names(source)) <= MANY_CAPITALS * len(WORD.findall(source))
    kept: dict[str, set[str]] = {}
    for claim in claims:
        stems = _stems(claim)
        exact = NUMBER.findall(claim) + (_names(claim) if has_names else [])
        if (
            len(stems) > 1
            and len(stems & known) >= share * len(stems)
            and _stems(" ".join(exact)) <= known
            and all(len(stems & earlier) < SAME * len(stems) for earlier in kept.values())
        ):
            kept[claim] = stems
    return list(kept)


def _stems(text: str) -> set[str]:
    # One Chinese character is too likely to be shared by chance.
    return {
        term[:STEM] if term.isalpha() else term
        for term in terms(text)
        if len(term) > 1 or term.isdigit()
    }


def _names(text: str) -> list[str]:
    """A sentence's first word has a capital whatever it is."""
    later = (word for sentence in sentences.split(text) for word in WORD.findall(sentence)[1:])
    return [word for word in later if len(word) > 1 and word[0].isupper()]
