"""Changing a passage's wording while all that follows it stays."""

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from stories.history import line
from stories.history.change import Change, Refused
from stories.history.narrating import refuse_while_narrating
from stories.models import LineStep, Passage, Wording


class UnseenStory(Refused):
    def __init__(self) -> None:
        super().__init__(
            _(
                "Story that is not on screen continues from this passage: turns that you undid, "
                "or a kept storyline. Correcting it changes it for them too."
            )
        )


def correct(change: Change, passage: Passage, text: str, *, everywhere: bool = False) -> bool:
    """Reword a passage, and keep the earlier wording. Returns whether anything changed."""
    refuse_while_narrating(change)
    if text == passage.text:
        return False
    if not everywhere and _has_unseen_story(change, passage):
        raise UnseenStory
    Wording.objects.create(passage=passage, number=passage.wording, text=passage.text)
    passage.wording += 1
    passage.text = text
    passage.save(update_fields=["wording", "text"])
    change.redraw(passage.depth)
    return True


def _has_unseen_story(change: Change, passage: Passage) -> bool:
    if line.continues(change.head.passage):
        return True
    return Passage.objects.filter(
        Exists(LineStep.objects.filter(pk=OuterRef("parent"))),
        story=passage.story_id,
        depth__gt=passage.depth,
        continued=True,
        last_read=False,
    ).exists()
