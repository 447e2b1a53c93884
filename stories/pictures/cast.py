"""How the people of a story look. Like lore, it holds on every storyline."""

from django.db import transaction
from django.db.models import QuerySet

from stories.models import CastMember, Character, Portrait, Story
from stories.pictures import files, holders, news
from stories.prepared import prepared


@prepared
def of(story_id: int) -> QuerySet[CastMember]:
    """The persona, the guests' characters, and then the others as they were added."""
    return CastMember.objects.filter(story=story_id).order_by("-is_persona", "-member", "pk")


def played_by(story: Story, member_id: int) -> CastMember:
    """A player's own character, unsaved if it is new. The owner's is the persona."""
    whose = {"is_persona": True} if member_id == story.owner_id else {"member_id": member_id}
    if found := story.cast.filter(**whose).first():
        return found
    character = Character.objects.filter(story=story, member=member_id).first()
    return CastMember(story=story, name=character.name if character else "", **whose)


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
