from collections.abc import Iterator

from memory.scene import Cost, Job
from stories.history.line import Line
from stories.models import Passage


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    return iter(())


def after_correction(passage: Passage) -> None:
    pass
