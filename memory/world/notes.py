from collections.abc import Collection

from memory.scene import Choice, Note, Scene
from stories.history.line import Line

KINDS: tuple[str, ...] = ()


def choose(scene: Scene) -> Choice:
    return Choice()


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    return set()
