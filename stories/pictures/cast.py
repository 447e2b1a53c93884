"""How the people of a story look. Like lore, it holds on every storyline."""

from django.db import transaction
from django.db.models import QuerySet

from stories.models import CastMember, Character, Portrait, Story
from stories.pictures import files, holders, news
from stories.players import Player, players_of
from stories.prepared import prepared


@prepared
def of(story_id: int) -> QuerySet[CastMember]:
    """The persona, the guests' characters, and then the others as they were added."""
    return CastMember.objects.filter(story=story_id).order_by("-is_persona", "-member", "pk")


def played_by(story: Story, member_id: int) -> CastMember:
    """A player's own character, unsaved if it is new. The owner's is the persona."""
    whose = _whose(story, member_id)
    if found := story.cast.filter(**whose).first():
        return found
    someone = CastMember(story=story, **whose)
    if character := character_of(someone):
        someone.name = character.name
    elif someone.member:
        someone.name = someone.member.get_username()
    return someone


def character_of(someone: CastMember) -> Character | None:
    if not someone.is_player:
        return someone.character
    member_id = someone.member_id or someone.story.owner_id
    return Character.objects.filter(story=someone.story_id, member=member_id).first()


def rename(story: Story, member_id: int, name: str) -> None:
    """Follow the name that a player has given their character."""
    story.cast.filter(**_whose(story, member_id)).update(name=name)


def called(story_id: int, name: str) -> CastMember | None:
    namesakes = (one for one in of(story_id) if name and one.name.casefold() == name.casefold())
    return next(namesakes, None)


def parts(story: Story) -> dict[Player, CastMember]:
    """Which of the cast each player's character is, for those that are in it."""
    everyone, found = of(story.pk), {}
    for player in players_of(story) if everyone else ():
        for someone in everyone:
            member_id = story.owner_id if someone.is_persona else someone.member_id
            if (member_id and member_id == player.member_id) or (
                someone.character_id and someone.character_id == player.character_id
            ):
                found[player] = someone
    return found


def faces(story: Story) -> dict[str, str]:
    """The portraits of players' characters, by the names that their moves carry."""
    return {player.name: someone.portrait for player, someone in parts(story).items()}


def leave(story: Story, member_id: int, character: Character) -> None:
    """A face stays with its character, when that is parted from its player."""
    theirs = story.cast.filter(**_whose(story, member_id))
    theirs.update(is_persona=False, member=None, character=character, name=character.name)


def take_up(story: Story, member_id: int, character_id: int) -> None:
    story.cast.filter(character=character_id).update(**_whose(story, member_id))


def inherit(heir_id: int, story: Story) -> None:
    """Where the heir was a guest, their character becomes the persona."""
    if not story.cast.filter(is_persona=True).exists():
        story.cast.filter(member=heir_id).update(is_persona=True, member=None)


def _whose(story: Story, member_id: int) -> dict[str, int]:
    return {"is_persona": True} if member_id == story.owner_id else {"member_id": member_id}


@transaction.atomic
def give_portrait(
    someone: CastMember, picture: bytes, *, prompt: str = "", seed: int | None = None
) -> Portrait:
    """Show a picture from `clean` as their portrait, and keep the earlier ones.

    Raises `CastMember.DoesNotExist` if they have been removed.
    """
    if someone.pk is None:
        someone.save()
    CastMember.objects.get(pk=someone.pk)
    portrait = someone.portraits.create(digest=files.keep(picture), prompt=prompt, seed=seed)
    show(someone, portrait.digest)
    return portrait


def show(someone: CastMember, digest: str) -> None:
    someone.portrait = digest
    someone.save(update_fields=["portrait"])
    news.tell(someone.story_id)


@transaction.atomic
def remove_portrait(portrait: Portrait) -> None:
    """The newest of their others takes its place."""
    someone = CastMember.objects.get(pk=portrait.of_id)
    portrait.delete()
    others = list(someone.portraits.order_by("pk").values_list("digest", flat=True))
    show(someone, someone.portrait if someone.portrait in others else "".join(others[-1:]))
    holders.release(portrait.digest)


@transaction.atomic
def remove(someone: CastMember) -> None:
    holders.release(*someone.portraits.values_list("digest", flat=True))
    someone.delete()
    news.tell(someone.story_id)
