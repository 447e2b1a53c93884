"""Joining and leaving the household, and passwords. The pages and the command line share this."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from stories import characters
from stories.erasing import erase
from stories.models import ScenarioShare, StoryShare, WaitingPicture
from stories.pictures import holders
from storyteller.household import devices, guessing
from storyteller.household.models import Invitation, WrongPassword

INVITATION_LASTS = timedelta(days=2)


def plain(name: str) -> str:
    """Phones choose their own capitals and spaces, so neither tells two names apart."""
    return " ".join(User.normalize_username(name).casefold().split())


def everyone() -> QuerySet[User]:
    return User.objects.filter(is_active=True).order_by("pk")


def named(name: str) -> User | None:
    return next((each for each in everyone() if plain(each.username) == plain(name)), None)


def with_password(name: str, password: str, source: str) -> User | None:
    """The member, if that is their password; or raise TooManyTries without looking."""
    guessing.count(plain(name), source)
    member = named(name)
    if not (member and member.check_password(password)):
        return None
    WrongPassword.objects.filter(name=plain(name), source=source).delete()
    return member


def save(member: User) -> None:
    """Keep a member whose password is new. Whoever knew the old one is signed out."""
    # Not the whole row, which would bring back someone who was removed meanwhile.
    everyone().filter(pk=member.pk).update(password=member.password)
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
    characters.retire(member, heir)
    if heir:
        StoryShare.objects.filter(story__owner=member, member=heir).delete()
        ScenarioShare.objects.filter(scenario__owner=member, member=heir).delete()
        member.stories.update(owner=heir)
        member.scenarios.update(owner=heir)
    holders.release(
        *holders.held_by(member.stories.all()),
        *holders.held_by_scenarios(member.scenarios.all()),
        *WaitingPicture.objects.filter(member=member).values_list("digest", flat=True),
    )
    erase(member.stories.all())
    erase(member.scenarios.all())
    User.objects.filter(pk=member.pk).delete()
    transaction.on_commit(lambda: devices.sign_out_everywhere(member))


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
