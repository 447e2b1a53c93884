"""Background work, found by asking the database what the line lacks. A crash loses no job."""

from collections.abc import Iterator

from memory.scene import Batch, Cost, Job
from stories.history.line import Line
from stories.models import Passage


def index(story_id: int) -> bool:
    """Do one short step of the work that needs no model. Returns whether there is more."""
    return False


def unembedded(story_id: int, space: str) -> Batch | None:
    """A few texts that have no vector in this space."""
    return None


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    """A few jobs, most pressing first. Those within the window come before any older ones.

    Each job's `alone` and answer together fit in `room` tokens.
    """
    return iter(())


def after_correction(passage: Passage) -> None:
    """Drop what was made from the old wording, in the correction's own transaction."""
