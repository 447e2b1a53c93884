"""Splitting text into words, in any script."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Nothing marks where a word ends in these scripts, so each character stands as one.
# Korean has spaces, but joins its particles to the noun.
UNSPACED_SCRIPTS = (
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}]"
)
UNSPACED = rf"[{UNSPACED_SCRIPTS}&&[\p{{L}}\p{{N}}]]"
# What differs only by keyboard or by case: apostrophes, Turkish i, and invisible hints.
_ALIKE = {"’": "'", "ʼ": "'", "ı": "i", "i\u0307": "i", "\u00ad": "", "\ufe0f": "", "\0": " "}
_ANY_ALIKE = re.compile("|".join(_ALIKE))


@cache
def pattern() -> "regex.Pattern[str]":
    """Matches a word or one mark of punctuation. `re` would split words at their vowel signs."""
    import regex

    return regex.compile(
        rf"[A-Za-z0-9]++(?![\p{{L}}\p{{N}}\p{{M}}])|{UNSPACED}\p{{M}}*"
        rf"|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+|\S",
        regex.V1,
    )


def fold(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _ANY_ALIKE.sub(lambda found: _ALIKE[found[0]], folded)


def split(text: str) -> list[str]:
    return pattern().findall(fold(text))


def phrase(words: list[str]) -> str:
    """Spelled so that one phrase is `in` another only as whole words."""
    return f" {' '.join(words)} "
