"""Reading other apps' JSON, where null means absent and numbers may be written as text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Self

from django.utils.translation import gettext as _
from msgspec import Raw

from bundles.document import MOST_PASSAGES, BadFile
from bundles.files import parse_json, parse_part
from memory.world.trackers import LARGEST
from stories import limits

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def whole_characters(data: bytes) -> bytes:
    """JavaScript writes half of an emoji where it cut a text short, which is not valid JSON."""
    if not _SURROGATE.search(data):
        return data
    return _ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", data)


def parse(data: bytes, shape: Any = Any, place: str = "") -> Any:
    """A whole file. A fault is placed by its line, which is what an editor can go to."""
    try:
        return parse_json(data, shape, place=place)
    except BadFile as error:
        if fault := re.search(r"\(byte (\d+)\)|truncated", error.cause):
            line = data.count(b"\n", 0, int(fault[1] or len(data))) + 1
            error.place = f"{place}, line {line}" if place else f"line {line}"
        raise


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


class Fields:
    """One JSON object. Where several keys are given, the first that has a value counts."""

    __slots__ = ("place", "values")

    def __init__(self, values: Any, place: str = "") -> None:
        if not isinstance(values, dict):
            raise BadFile(_("It should be an object, in braces."), place)
        self.values: dict[str, Any] = values
        self.place = place

    @classmethod
    def parse(cls, data: bytes, place: str = "") -> Self:
        """Each value is decoded only if it is asked for."""
        return cls(parse(data, dict[str, Raw], place), place)

    def has(self, *keys: str) -> bool:
        return not self.values.keys().isdisjoint(keys)

    def at(self, key: str) -> str:
        # A place may be a line or a file, as well as a path.
        apart = ", " if self.place.startswith("line ") or self.place.endswith(".json") else "."
        return f"{self.place}{apart}{key}" if self.place else key

    def refuse(self, key: str, cause: str) -> BadFile:
        return BadFile(cause, self.at(key))

    def too_many(self, key: str, most: int) -> BadFile:
        return self.refuse(key, _("It has more than %(most)s entries.") % {"most": most})

    def find(self, *keys: str) -> tuple[str, Any]:
        for key in keys:
            value = self.values.get(key)
            if isinstance(value, Raw):
                value = self.values[key] = parse_part(value, place=self.at(key))
            if value is not None and value != "":
                return key, value
        return keys[0], None

    def get(self, *keys: str) -> Any:
        return self.find(*keys)[1]

    def encoded(self, key: str) -> bytes:
        """A value of a parsed object, for a long list that is quicker decoded to a shape."""
        return bytes(self.values.get(key, b"null"))

    def verbatim(self, *keys: str) -> str:
        return self._text(*self.find(*keys))

    def text(self, *keys: str) -> str:
        key, value = self.find(*keys)
        if value is None:
            return ""
        text = self._text(key, value)
        return text.strip() if len(text) <= limits.PASSAGE else passage_text(text, self.at(key))

    def texts(self, *keys: str) -> list[str]:
        """Verbatim. One text alone is a list of one."""
        key, value = self.find(*keys)
        if value is None:
            return []
        if isinstance(value, str | int | float):
            return [self._text(key, value)]
        return [self._text(f"{key}[{n}]", item) for n, item in enumerate(self.items(key))]

    def words(self, *keys: str) -> list[str]:
        """A list, or one text with commas."""
        found = self.texts(*keys)
        if not isinstance(self.get(*keys), list):
            found = "".join(found)[: limits.SETUP].split(",")
        return list(dict.fromkeys(filter(None, map(str.strip, found))))

    def number(self, *keys: str) -> float | None:
        key, value = self.find(*keys)
        if value is None:
            return None
        try:
            number = float(value)
        except TypeError, ValueError, OverflowError:
            raise self.refuse(key, _("It should be a number.")) from None
        if not abs(number) <= LARGEST:
            raise self.refuse(key, _("The number is too large."))
        return int(number) if number.is_integer() else number

    def whole(self, *keys: str) -> int | None:
        number = self.number(*keys)
        if number is not None and not isinstance(number, int):
            raise self.refuse(self.find(*keys)[0], _("It should be a whole number."))
        return number

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key)
        if value is None:
            return default
        if isinstance(value, bool):
            return value
        if isinstance(value, str | int) and (word := str(value).strip().lower()) in _FLAGS:
            return _FLAGS[word]
        raise self.refuse(key, _("It should be true or false."))

    def part(self, *keys: str) -> Fields:
        key, value = self.find(*keys)
        return Fields(value or {}, self.at(key))

    def parts(self) -> Iterator[tuple[str, Fields]]:
        return ((key, self.part(key)) for key in self.values if self.get(key) is not None)

    def items(self, key: str, most: int = MOST_PASSAGES) -> list[Any]:
        value = self.get(key) or []
        if not isinstance(value, list):
            raise self.refuse(key, _("It should be a list, in square brackets."))
        if len(value) > most:
            raise self.too_many(key, most)
        return value

    def rows(self, *keys: str, most: int = MOST_PASSAGES) -> Iterator[Fields]:
        key = self.find(*keys)[0]
        for position, row in enumerate(self.items(key, most)):
            yield Fields({} if row is None else row, self.at(f"{key}[{position}]"))

    def _text(self, key: str, value: Any) -> str:
        if isinstance(value, bool | list | dict):
            raise self.refuse(key, _("It should be text, in quotes."))
        return "" if value is None else tidy(str(value))


def passage_text(text: str, place: str) -> str:
    if len(text) > limits.PASSAGE:
        cause = _("It is longer than the limit of %(most)s characters.")
        raise BadFile(cause % {"most": limits.PASSAGE}, place)
    return text.strip()


class Account:
    """What was left out of a file, or changed on the way in."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._said: Counter[str] = Counter()

    @property
    def stem(self) -> str:
        return re.split(r"[/\\]", self.file)[-1].rsplit(".", 1)[0]

    @property
    def notes(self) -> list[str]:
        repeated = _("%(note)s (%(count)s times.)")
        return [
            repeated % {"note": note, "count": count} if count > 1 else note
            for note, count in self._said.items()
        ]

    def say(self, note: str) -> None:
        self._said[note] += 1

    def say_once(self, note: str) -> None:
        self._said[note] = 1

    def fit(self, text: str, most: int = limits.SETUP) -> str:
        if len(text) > most:
            note = _("The text that begins “%(start)s” was cut to %(most)s characters.")
            self.say(note % {"start": text[:30], "most": most})
        return text[:most]

    def title(self, given: str = "") -> str:
        """The file's name stands in for a missing title."""
        return label(given) or label(self.stem) or _("Untitled")


def label(text: str, most: int = limits.NAME) -> str:
    """On one line, and short enough to be a name."""
    return " ".join(tidy(text.lstrip()[: 2 * most]).split())[:most].rstrip()
