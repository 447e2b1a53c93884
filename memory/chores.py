"""Background work, found by asking the database what the line lacks. A crash loses no job."""

from collections.abc import Iterator

from memory.direction import chores as direction
from memory.recall import chores as recall
from memory.recall.chores import index, unembedded
from memory.scene import Cost, Job
from memory.summaries import chores as summaries
from memory.world import chores as world
from stories.history.line import Line
from stories.models import Passage

__all__ = ["after_correction", "due", "index", "unembedded"]


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    """A few jobs from each source. Each job's `alone` and answer together fit in `room` tokens."""
    for source in (direction, world, summaries):
        yield from source.due(line, window_depth, room, cost)


def after_correction(passage: Passage) -> None:
    """Drop what was made from the old wording, in the correction's own transaction."""
    for source in (recall, world, summaries, direction):
        source.after_correction(passage)
