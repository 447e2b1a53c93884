"""Bounding wrong passwords by where they come from, so that one device can't lock out another."""

from datetime import timedelta

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from storyteller.guard import as_address
from storyteller.household.models import WrongPassword
from storyteller.household.owner import is_loopback

WITHIN = timedelta(minutes=5)
TRIES = 5  # From one source, at one name.
SOURCE_TRIES = 15  # At any names. Checking a password is slow on purpose, and holds up play.
CROWD = 30  # From all sources. Past this each gets one try, so changing address gains little.
CEILING = 300  # More than a home network's addresses can reach that way.
HERE = "this computer"


class TooManyTries(Exception):
    pass


def source_of(request: HttpRequest, *, is_here: bool) -> str:
    """Only a proxy on this computer is believed, and only in the address that it added last."""
    if is_here:
        return HERE
    peer: str = request.META.get("REMOTE_ADDR", "")
    forwarded = as_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip())
    return str(forwarded) if forwarded and is_loopback(peer) else peer


@transaction.atomic
def count(name: str, source: str) -> None:
    """Count a try as wrong before it is checked, so that guesses sent together can't all get in."""
    now, tries = timezone.now(), WrongPassword.objects
    tries.filter(at__lt=now - WITHIN).delete()
    own = list(tries.filter(source=source).values_list("name", flat=True))
    everyones = 0 if source == HERE else tries.count()
    allowed = 0 if everyones >= CEILING else 1 if everyones >= CROWD else SOURCE_TRIES
    if own.count(name) >= TRIES or len(own) >= allowed:
        raise TooManyTries
    tries.create(name=name, source=source, at=now)
