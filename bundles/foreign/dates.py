"""Every way in which the other apps spell a time. One with no zone is taken as UTC."""

import re
from datetime import UTC, datetime, timedelta

from django.utils.translation import gettext as _

from bundles.foreign.fields import Account

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_COMPACT = re.compile(r"(\d+)-(\d+)-(\d+) ?@(\d+)h ?(\d+)m ?(\d+)s(?: ?(\d+)ms)?")
_ENGLISH = re.compile(r"([a-z]{3})[a-z]* (\d+),? (\d+),? (\d+):(\d+)(?::(\d+))?\s?([ap]m)?")
_MILLISECONDS_FROM = 10**11  # The year 1973 in milliseconds, and 5138 in seconds.


def parse(value: object, account: Account) -> datetime | None:
    """None if it is no time: that is not worth refusing a story for."""
    if not value or not isinstance(value, str | int | float):
        return None
    try:
        moment = _spelled(str(value).strip()[:60])
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        account.say_once(_("Some dates could not be read, and became the time of this import."))
        return None


def _spelled(text: str) -> datetime:
    if text.replace(".", "", 1).isdigit():
        number = float(text)
        return _EPOCH + timedelta(
            milliseconds=number * (1 if number > _MILLISECONDS_FROM else 1000)
        )
    if "@" in text and (found := _COMPACT.fullmatch(text)):
        year, month, day, hour, minute, second, milli = map(int, found.groups("0"))
        return datetime(year, month, day, hour, minute, second, milli * 1000)
    if text[:1].isalpha() and (found := _ENGLISH.fullmatch(text.lower())):
        name, *numbers, half = found.groups("0")
        day, year, hour, minute, second = map(int, numbers)
        hour = {"am": hour % 12, "pm": hour % 12 + 12}.get(half, hour)
        return datetime(year, _MONTHS.index(name) + 1, day, hour, minute, second)
    return datetime.fromisoformat(text)
