"""From the bytes of a player's text file to its text."""

import re

lazy from bs4 import UnicodeDammit

_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


def text_of(data: bytes) -> str | None:
    """None if it is not text."""
    # It guesses only if the file is not UTF-8. A guesser alone garbles UTF-8 that has ornaments.
    read = UnicodeDammit(data, user_encodings=["utf-8"])
    text = read.unicode_markup or ""
    if read.contains_replacement_characters or len(_CONTROL.findall(text, 0, 1000)) > 1:
        return None
    return text
