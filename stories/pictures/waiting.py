"""The picture for a move that is yet to be sent. It is stored early, so that Send need not wait."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from stories.history.change import Refused
from stories.models import Passage, WaitingPicture
from stories.pictures import files, holders
from stories.prepared import first, prepared


def digest(story_id: int, member_id: int) -> str:
    return first(_waiting(story_id, member_id)) or ""


@transaction.atomic
def choose(story_id: int, member_id: int, picture: bytes | None) -> None:
    holders.release(digest(story_id, member_id))
    WaitingPicture.objects.filter(story=story_id, member=member_id).delete()
    if picture:
        kept = files.keep(picture)
        WaitingPicture.objects.create(story_id=story_id, member_id=member_id, digest=kept)


def send_with(move: Passage, chosen: str) -> None:
    """Inside the command that writes the move, so that no prompt is made without it."""
    waiting = WaitingPicture.objects.filter(story=move.story_id, member=move.author, digest=chosen)
    if not waiting.delete()[0]:
        raise Refused(
            _("This move’s picture was sent or changed on another device. Choose it again.")
        )
    move.pictures.create(story_id=move.story_id, digest=chosen)


@prepared
def _waiting(story_id: int, member_id: int) -> QuerySet[WaitingPicture, str]:
    waiting = WaitingPicture.objects.filter(story=story_id, member=member_id)
    return waiting.values_list("digest", flat=True)
