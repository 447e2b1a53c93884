"""How far the index of a story's own passages has got."""

from dataclasses import dataclass

from django.db.models import Q

from memory.recall.embedding import PIECES_A_BATCH, latest_space
from memory.recall.indexing import deepest
from memory.recall.models import Piece
from stories.history.line import Line

NEARLY = 4  # Passages. The newest are in the window, so a small lag is not worth showing.


@dataclass(frozen=True)
class Progress:
    """Percentages. `embedded` is None until an embedding model has been used."""

    indexed: int
    embedded: int | None


def of(line: Line) -> Progress:
    depth = deepest(line.story_id).values_list("depth", flat=True).first() or 0
    indexed = 100 if depth + NEARLY >= line.depth else 100 * depth // line.depth
    space = latest_space(line.story_id)
    if space is None:
        return Progress(indexed, None)
    listed = Piece.objects.filter(story=line.story_id, listed=True)
    behind = listed.filter(depth__lte=line.depth)
    due = sum(behind.filter(other).count() for other in (Q(space__lt=space), Q(space__gt=space)))
    return Progress(indexed, 100 if due < PIECES_A_BATCH else 99 - 99 * due // listed.count())
