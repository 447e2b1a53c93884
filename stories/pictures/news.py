from django.db import transaction
from django.dispatch import Signal

from stories.models import Story

# Sent with `story_id` and `passage_id`, which is None for a change of cast or cover.
pictures_changed = Signal()


def tell(story_id: int, passage_id: int | None = None) -> None:
    """Have the open views of a story show the change, once it is committed."""
    transaction.on_commit(
        lambda: pictures_changed.send(Story, story_id=story_id, passage_id=passage_id),
        robust=True,
    )
