from collections.abc import Collection

from memory.scene import Choice, Cost, Note, Scene
from stories.history.line import Line
from stories.models import Story

KINDS: tuple[str, ...] = ()


def choose(scene: Scene) -> Choice:
    return Choice()


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    return set()


def standing(story: Story, budget: int, cost: Cost) -> Choice:
    return Choice()
