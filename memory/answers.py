"""Reading a model's JSON answer. Not every server holds a model to the schema."""

import json
from contextlib import suppress
from typing import Any

import jiter


def fields_of(answer: str) -> dict[str, Any]:
    """Empty unless the whole answer is a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(answer), dict):
            return found
    return {}


def salvage(answer: str, *, cut_strings: bool = False) -> dict[str, Any]:
    """The fields that are whole, though the answer is cut short or has words or a fence round it.

    With `cut_strings`, a text that was cut off is given too, as far as it goes.
    """
    data = answer[max(answer.find("{"), 0) :]
    with suppress(ValueError):
        found = jiter.from_json(
            data.encode(), partial_mode="trailing-strings" if cut_strings else True
        )
        if isinstance(found, dict):
            return found
    return {}


def line_of(value: object) -> str:
    """A field's text on one line, or nothing if it is not text."""
    return " ".join(value.replace("\0", "").split()) if isinstance(value, str) else ""
