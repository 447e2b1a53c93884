"""Who plays a story, and how the narrator is told.

It follows from what is stored, never from who is here, so that the prompt holds still.
"""

from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from stories.models import Character, Kind, Passage, Story, StoryShare
from stories.prepared import prepared
from storyteller.narration.parts import Part, Section
from storyteller.narration.wording import MOVE

RULES = """\
You are the narrator of an interactive story with several players. Each plays one character. A \
line that starts with > and a name is what that character does or says, and "I" in it means that \
character. You tell what happens next.

- Write story prose only, in the story's language: one or two short paragraphs, in the present \
tense, unless the story is told otherwise. Call the players' characters by name, never "you".
- Begin with what comes of the last move. Show how the world and the other characters respond, \
and move the story on with something new.
- Never act, speak, decide or feel for a player's character: not for {names}. Stop when it is \
their turn.
- Notes in [brackets] are true. Keep to them, but never quote or mention them.
- No headings, lists, choices, advice or questions to the players."""

OPENERS: dict[str, str] = {
    Kind.DO: MOVE + "{name}: ",
    Kind.SAY: MOVE + '{name} says: "',
    Kind.STORY: "{name}'s player says that this happens next. Tell on from it:\n",
}


@dataclass(frozen=True)
class Player:
    member_id: int
    member: str
    name: str  # Their character's, or their own until they choose one.
    description: str
    is_playing: bool  # One who has left still has moves in the story.


@dataclass(frozen=True)
class Cast:
    """The owner comes first. A story that one person plays has no cast."""

    players: tuple[Player, ...] = ()

    def opener(self, passage: Passage) -> str:
        """What stands before a move, to say whose it is."""
        if not (self.players and passage.is_input):
            return ""
        by = next((p for p in self.players if p.member_id == passage.author_id), self.players[0])
        return OPENERS[passage.kind].format(name=by.name)

    def introduce(self, fixed: list[Part]) -> list[Part]:
        """The start of the prompt, with rules for several players and who they are."""
        if not self.players:
            return fixed
        rules, *rest = fixed
        names = ", nor ".join(player.name for player in self.players if player.is_playing)
        rules = replace(rules, text=RULES.format(names=names))
        return [rules, *map(_introduction, self.players), *rest]


def with_cast(story_id: int) -> tuple[Story, Cast]:
    """One query, unless several play. Then the persona is the owner's character's, not all's."""
    story = _story(story_id)[0]
    if not story.has_guests:
        return story, Cast()
    cast = Cast(players_of(story))
    story.persona = ""
    return story, cast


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


def _introduction(player: Player) -> Part:
    if player.is_playing:
        text = f"\n\nA player's character: {player.name}."
    else:
        text = f"\n\n{player.name}'s player has left, so that character is yours to tell."
    label = _("%(member)s’s character") % {"member": player.member}
    text = f"{text} {player.description}".rstrip()
    return Part("system", Section.FIXED, text, label, _("In every prompt."))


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
