from django.db import connection

from memory.recall.embedding import unembedded
from memory.recall.indexing import index, reindex
from memory.recall.memories import UNTOUCHED
from memory.recall.models import Memory
from stories.models import Passage

__all__ = ["after_correction", "index", "unembedded"]


def after_correction(passage: Passage) -> None:
    reindex(passage)
    stretches = Memory.objects.filter(
        UNTOUCHED,
        story=passage.story_id,
        first_depth__lte=passage.depth,
        anchor__depth__gte=passage.depth,
    )
    for memory in stretches.select_related("anchor").defer("anchor__text"):
        if memory.anchor and _follows(memory.anchor, passage):
            memory.delete()


def _follows(anchor: Passage, passage: Passage) -> bool:
    """A stretch on a kept storyline may cover the same depth without holding the passage."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            WITH RECURSIVE up (id, parent_id) AS (
                SELECT id, parent_id FROM stories_passage WHERE id = %s
                UNION ALL
                SELECT p.id, p.parent_id FROM up JOIN stories_passage p ON p.id = up.parent_id
                WHERE p.depth >= %s
            )
            SELECT 1 FROM up WHERE id = %s
            """,
            [anchor.pk, passage.depth, passage.pk],
        )
        return cursor.fetchone() is not None
