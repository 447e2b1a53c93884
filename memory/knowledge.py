"""All that a prompt asks of memory. Each call is on the way to the first word."""

from collections.abc import Collection

from memory.scene import Choice, Cost, Note, Scene, Start
from stories.history.line import Line
from stories.models import Story


def standing(story: Story, budget: int, cost: Cost) -> Choice:
    """What is in every prompt, on every storyline. It changes only when a player edits it."""
    return Choice()


def story_so_far(line: Line, start: Start, budget: int, cost: Cost) -> Choice:
    """Summaries of what lies before the window. A gap in them is named in `left_out`."""
    return Choice()


def notes(scene: Scene) -> Choice:
    """What the narrator should be told now, and is not already in the window.

    Asked again for the same scene, with its choice now held, it chooses nothing more.
    """
    return Choice()


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    """Those whose source has since been edited, forgotten or deleted."""
    return set()
