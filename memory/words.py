"""Splitting text into words, in any script."""

from functools import cache

lazy import regex

from stories.letters import UNSPACED_SCRIPTS, fold

UNSPACED = rf"[{UNSPACED_SCRIPTS}&&[\p{{L}}\p{{N}}]]"


@cache
def pattern() -> regex.Pattern[str]:
    """Matches a word or one mark of punctuation. `re` would split words at their vowel signs."""
    return regex.compile(
        rf"[A-Za-z0-9]++(?![\p{{L}}\p{{N}}\p{{M}}])|{UNSPACED}\p{{M}}*"
        rf"|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+|\S",
        regex.V1,
    )


def split(text: str) -> list[str]:
    return pattern().findall(fold(text))


def phrase(words: list[str]) -> str:
    """Spelled so that one phrase is `in` another only as whole words."""
    return f" {' '.join(words)} "
