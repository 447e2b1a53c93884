"""Entering a story, and changing whom one plays. A move never changes hands."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from stories.history.change import Refused
from stories.models import CastMember, Character, Passage, Story
from stories.models.tree import INPUTS
from stories.pictures import cast
from stories.players import Player, must_choose, players_of, several


class NameTaken(Refused):
    pass


def enter(story_id: int, member: User) -> None:
    """A guest who makes a move has a character, so that the move keeps its name if they leave."""
    players = several(story_id)
    me = next((player for player in players if player.member_id == member.pk), None)
    if me is None or me.character_id:
        return
    if must_choose(me, players):
        reason = _("A character here is already called %s. Choose whom you play, then send again.")
        raise NameTaken(reason % me.name)
    if me is not players[0]:
        Character.objects.get_or_create({"name": me.name}, story_id=story_id, member=member)


def take_up(story: Story, player: Player, character: Player) -> None:
    """Play a character that nobody plays. Its earlier moves keep their own player's name."""
    _leave_behind(story, player)
    free = story.characters.filter(pk=character.character_id or 0)
    free.update(member=player.member_id, played_by="")
    cast.take_up(story, player.member_id or 0, character.character_id or 0)


def retire(member: User, heir: User | None) -> None:
    """Before an account is deleted, write its names on all that it leaves in stories."""
    for story in Story.objects.filter(Q(owner=member) | Q(characters__member=member)).distinct():
        me, *others = sorted(players_of(story), key=lambda player: player.member_id != member.pk)
        if others:
            _leave_behind(story, me)
            if heir and story.owner_id == member.pk:
                cast.inherit(heir.pk, story)
        else:  # Played alone, so it goes on as the heir's own.
            story.characters.update(member=heir)
    _remove_faces(CastMember.objects.filter(member=member))  # Where they never had a character.
    Passage.objects.filter(author=member).update(author=None, made_by=member.get_username())


def _leave_behind(story: Story, player: Player) -> None:
    """Part a member from their character, which stays in the story if it has made a move."""
    theirs = Q(author=player.member_id)
    if player.member_id == story.owner_id:
        theirs |= Q(author=None)
    moves = story.passages.filter(theirs, made_as=None, kind__in=INPUTS)
    character = Character(
        pk=player.character_id,
        story=story,
        played_by=player.member,
        name=player.name,
        description=player.description,
    )
    character.save()
    cast.leave(story, player.member_id or 0, character)
    if not moves.update(made_as=character) and not character.moves.exists():
        _remove_faces(story.cast.filter(character=character))
        character.delete()


def _remove_faces(parts: QuerySet[CastMember]) -> None:
    """With no player and no character they would be ordinary cast, which scenarios pass on."""
    for someone in parts:
        cast.remove(someone)
