from collections.abc import Iterator

from memory.scene import Cost, Job
from stories.history.line import Line


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    return iter(())
