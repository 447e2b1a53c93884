"""Who plays a story. It follows from what is stored, never from who is here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from stories.models import CastMember, Character, Picture, Story, StoryShare
from stories.prepared import prepared


@dataclass(frozen=True)
class Player:
    member_id: int | None  # None for a character that came in a bundle, or was left behind.
    member: str
    name: str  # Their character's, or their own until they choose one.
    description: str
    is_playing: bool  # One who has left still has moves in the story.
    character_id: int | None = None


class Move(Protocol):
    @property
    def author_id(self) -> int | None: ...
    @property
    def made_as_id(self) -> int | None: ...


def with_players(story_id: int) -> tuple[Story, tuple[Player, ...]]:
    """The story and its players, the owner first. If only one plays: none, and one query."""
    story = _story(story_id)[0]
    return story, players_of(story) if story.has_guests else ()


def several(story_id: int) -> tuple[Player, ...]:
    """The players, if there is more than one."""
    return with_players(story_id)[1]


def maker(move: Move, players: Sequence[Player]) -> Player:
    """Whose move it is. One with no known author is the owner's."""
    if move.made_as_id:
        found = (player for player in players if player.character_id == move.made_as_id)
    else:
        found = (player for player in players if player.member_id == (move.author_id or 0))
    return next(found, players[0])


def is_together(story_id: int) -> bool:
    return any(story.has_guests for story in _story(story_id))


def players_of(story: Story) -> tuple[Player, ...]:
    playing = dict(_playing(story.pk, story.owner_id))
    players = [
        Player(member_id, member or played_by, name, description, member_id in playing, pk)
        for pk, member_id, member, played_by, name, description in _characters(story.pk)
    ]
    entered = {player.member_id for player in players}
    players += [Player(pk, own, own, "", True) for pk, own in playing.items() if pk not in entered]
    players.sort(key=lambda p: (p.member_id != story.owner_id, not p.member_id, p.member_id or 0))
    owner, *others = players
    # After an import or an inheritance, the persona describes the earlier owner's character.
    if not owner.description and all(other.description != story.persona for other in others):
        owner = replace(owner, description=story.persona)
    return (owner, *others)


def must_choose(player: Player, players: Sequence[Player]) -> bool:
    """Whether they can't go by their own name, since a character that is not theirs has it."""
    names = (other.name.casefold() for other in players if other.character_id)
    return not player.character_id and player.name.casefold() in names


@prepared
def _story(story_id: int) -> QuerySet[Any]:
    guests = StoryShare.objects.filter(story=OuterRef("pk"), may_play=True)
    past = Character.objects.filter(
        Q(member=None) | ~Q(member=OuterRef("owner")), story=OuterRef("pk")
    )
    # Asked here, so that a prompt makes no query for pictures in a story that has none.
    attached = Picture.objects.filter(story=OuterRef("pk"))
    portraits = CastMember.objects.filter(story=OuterRef("pk")).exclude(portrait="")
    marks = {
        "has_guests": Exists(guests) | Exists(past),
        "has_pictures": Exists(attached) | Exists(portraits),
    }
    return Story.objects.filter(pk=story_id).annotate(**marks)


@prepared
def _playing(story_id: int, owner_id: int) -> QuerySet[User, tuple[int, str]]:
    plays = StoryShare.objects.filter(story=story_id, member=OuterRef("pk"), may_play=True)
    return User.objects.filter(Q(pk=owner_id) | Exists(plays)).values_list("pk", "username")


@prepared
def _characters(story_id: int) -> QuerySet[Character, Any]:
    characters = Character.objects.filter(story=story_id).order_by("pk")
    return characters.values_list(
        "pk", "member", "member__username", "played_by", "name", "description"
    )
