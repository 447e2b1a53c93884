"""Who plays a story. It follows from what is stored, never from who is here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from stories.models import Character, Story, StoryShare
from stories.prepared import prepared


@dataclass(frozen=True)
class Player:
    member_id: int
    member: str
    name: str  # Their character's, or their own until they choose one.
    description: str
    is_playing: bool  # One who has left still has moves in the story.


def with_players(story_id: int) -> tuple[Story, tuple[Player, ...]]:
    """The story and its players, the owner first. If only one plays: none, and one query."""
    story = _story(story_id)[0]
    return story, players_of(story) if story.has_guests else ()


def several(story_id: int) -> tuple[Player, ...]:
    """The players, if there is more than one."""
    return with_players(story_id)[1]


def maker(author_id: int | None, players: Sequence[Player]) -> Player:
    """Whose move it is. One with no known author, as in an import, is the owner's."""
    return next((player for player in players if player.member_id == author_id), players[0])


def is_together(story_id: int) -> bool:
    return any(story.has_guests for story in _story(story_id))


def players_of(story: Story) -> tuple[Player, ...]:
    players = []
    for pk, member, name, description, may_play in _members(story.pk, story.owner_id):
        is_owner = pk == story.owner_id
        description = description or (story.persona if is_owner else "")
        players.append(Player(pk, member, name or member, description, is_owner or may_play))
    return tuple(sorted(players, key=lambda p: (p.member_id != story.owner_id, p.member_id)))


def enter(story_id: int, member: User) -> None:
    """A guest who makes a move has a character, so that the move keeps its name if they leave."""
    if not _character(story_id, member.pk):
        name = member.get_username()
        Character.objects.get_or_create({"name": name}, story_id=story_id, member=member)


@prepared
def _story(story_id: int) -> QuerySet[Any]:
    guests = StoryShare.objects.filter(story=OuterRef("pk"), may_play=True)
    past = Character.objects.filter(story=OuterRef("pk")).exclude(member=OuterRef("owner"))
    return Story.objects.filter(pk=story_id).annotate(has_guests=Exists(guests) | Exists(past))


@prepared
def _members(story_id: int, owner_id: int) -> QuerySet[User, Any]:
    own = Character.objects.filter(story=story_id, member=OuterRef("pk"))
    plays = Exists(StoryShare.objects.filter(story=story_id, member=OuterRef("pk"), may_play=True))
    return User.objects.filter(Q(pk=owner_id) | plays | Exists(own)).values_list(
        "pk", "username", Subquery(own.values("name")), Subquery(own.values("description")), plays
    )


@prepared
def _character(story_id: int, member_id: int) -> QuerySet[Character, int]:
    return Character.objects.filter(story=story_id, member=member_id).values_list("pk", flat=True)
