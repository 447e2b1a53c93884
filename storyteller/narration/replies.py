"""Tidying a model's reply."""

import re

from memory import sentences


def tidy(text: str) -> str:
    # JSON can carry a NUL or half a surrogate pair, and neither can be stored or shown.
    return text.replace("\0", "").encode(errors="replace").decode().strip()


def to_last_sentence(text: str) -> str:
    """Drop the unfinished sentence of a reply that the length limit cut."""
    ends = [match.end() for match in re.finditer(sentences.END, text)]
    # Rather end before a speech than inside it, unless that loses most of the reply.
    whole = [end for end in ends if end > len(text) / 2 and not _in_speech(text[:end])]
    return text[: (whole or ends or [len(text)])[-1]]


def _in_speech(text: str) -> bool:
    paragraph = text.rpartition("\n")[2]
    return paragraph.count('"') % 2 == 1 or any(
        paragraph.count(opens) > paragraph.count(closes) for opens, closes in ("“”", "「」")
    )
