"""Joining and leaving the household, and passwords. The pages and the command line share this."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from bundles import pictures
from stories.erasing import erase
from stories.models import ScenarioShare, StoryShare
from storyteller.household import devices
from storyteller.household.models import Invitation, WrongPassword

INVITATION_LASTS = timedelta(days=2)
TRIES, TRIES_WITHIN = 5, timedelta(minutes=5)
# Checking a password is slow on purpose, so a run of made-up names must not hold up play.
ALL_TRIES, ALL_TRIES_WITHIN = 30, timedelta(minutes=1)


class TooManyTries(Exception):
    pass


def plain(name: str) -> str:
    """Phones choose their own capitals and spaces, so neither tells two names apart."""
    return " ".join(User.normalize_username(name).casefold().split())


def named(name: str) -> User | None:
    return next((each for each in User.objects.all() if plain(each.username) == plain(name)), None)


def with_password(name: str, password: str) -> User | None:
    """The member, if that is their password; or raise TooManyTries without looking."""
    now, tries = timezone.now(), WrongPassword.objects
    # Counted as wrong before it is checked, so that guesses sent together can't all get in.
    with transaction.atomic():
        tries.filter(at__lt=now - TRIES_WITHIN).delete()
        if (
            tries.filter(name=plain(name)).count() >= TRIES
            or tries.filter(at__gt=now - ALL_TRIES_WITHIN).count() >= ALL_TRIES
        ):
            raise TooManyTries
        tries.create(name=plain(name), at=now)
    member = named(name)
    if not (member and member.is_active and member.check_password(password)):
        return None
    tries.filter(name=plain(name)).delete()
    return member


def save(member: User) -> None:
    """Keep a member whose password is new. Whoever knew the old one is signed out."""
    member.save()
    WrongPassword.objects.filter(name=plain(member.username)).delete()
    devices.sign_out_everywhere(member)


def invite() -> str:
    """The secret for a link. Only its digest is kept, so a backup lets nobody in."""
    secret, now = secrets.token_urlsafe(16), timezone.now()
    Invitation.objects.filter(expires_at__lte=now).delete()
    Invitation.objects.create(digest=_digest(secret), expires_at=now + INVITATION_LASTS)
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("pk")


def invitation(secret: str) -> QuerySet[Invitation]:
    return open_invitations().filter(digest=_digest(secret))


@transaction.atomic
def remove(member: User, heir: User | None) -> None:
    """Their stories and scenarios go to the heir, or are deleted if there is none."""
    if heir:
        StoryShare.objects.filter(story__owner=member, member=heir).delete()
        ScenarioShare.objects.filter(scenario__owner=member, member=heir).delete()
        member.stories.update(owner=heir)
        member.scenarios.update(owner=heir)
    covers = set(member.scenarios.values_list("picture", flat=True))
    erase(member.stories.all())
    erase(member.scenarios.all())
    User.objects.filter(pk=member.pk).delete()
    transaction.on_commit(lambda: devices.sign_out_everywhere(member))
    for cover in covers:
        pictures.release(cover)


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
