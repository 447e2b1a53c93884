"""Joining and leaving the household, and passwords. The pages and the command line share this."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from stories import players
from stories.erasing import erase
from stories.models import Character, Passage, ScenarioShare, Story, StoryShare
from stories.models.tree import INPUTS
from stories.pictures import holders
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


def everyone() -> QuerySet[User]:
    """Without those who were removed, and are kept only as the makers of their moves."""
    return User.objects.filter(is_active=True).order_by("pk")


def named(name: str) -> User | None:
    return next((each for each in everyone() if plain(each.username) == plain(name)), None)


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
    if not (member and member.check_password(password)):
        return None
    tries.filter(name=plain(name)).delete()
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
    if heir:
        for story in member.stories.all():
            _step_down(member, story)
        StoryShare.objects.filter(story__owner=member, member=heir).delete()
        ScenarioShare.objects.filter(scenario__owner=member, member=heir).delete()
        member.stories.update(owner=heir)
        member.scenarios.update(owner=heir)
    covers = member.scenarios.values_list("picture", flat=True)
    holders.release(*covers, *holders.held_by(member.stories.all()))
    erase(member.stories.all())
    erase(member.scenarios.all())
    _retire(member)
    transaction.on_commit(lambda: devices.sign_out_everywhere(member))


def _step_down(member: User, story: Story) -> None:
    """Where several have played, the old owner's character stays apart from the heir's."""
    if not (cast := players.several(story.pk)):
        story.characters.all().delete()
        return
    own = {"name": cast[0].name, "description": cast[0].description}
    Character.objects.update_or_create(own, story=story, member=member)
    story.passages.filter(author=None, kind__in=INPUTS).update(author=member)
    if story.persona == cast[0].description:
        Story.objects.filter(pk=story.pk).update(persona="", version=story.version + 1)


def _retire(member: User) -> None:
    """Moves with no author would pass for the story's owner's, so their maker is kept, shut out."""
    moves = Passage.objects.filter(author=member, story=OuterRef("story"), kind__in=INPUTS)
    member.characters.exclude(Exists(moves)).delete()
    account = User.objects.filter(pk=member.pk)
    if not member.characters.exists():
        account.delete()
        return
    StoryShare.objects.filter(member=member).delete()
    ScenarioShare.objects.filter(member=member).delete()
    played = member.characters.values("story")
    Passage.objects.filter(author=member).exclude(story__in=played).update(author=None)
    # No chosen name holds a no-break space, so this one is free, and frees theirs.
    name = f"{member.username} (former\N{NO-BREAK SPACE}member {member.pk})"
    account.update(username=name, is_active=False, password=make_password(None))


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
