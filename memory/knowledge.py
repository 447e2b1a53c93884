"""All that a prompt asks of memory. Each call is on the way to the first word."""

from collections.abc import Collection
from dataclasses import replace

from memory.direction import notes as direction
from memory.lore import notes as lore
from memory.recall import notes as recall
from memory.scene import Choice, Cost, Note, Scene
from memory.summaries.notes import story_so_far
from memory.world import notes as world
from stories.history.line import Line
from stories.models import Story

__all__ = ["notes", "outdated", "standing", "story_so_far"]

# Each source's share of a turn's notes. When room is short, the first is served first.
SHARES = ((direction, 0.1), (lore, 0.3), (recall, 0.45), (world, 0.25))


def standing(story: Story, budget: int, cost: Cost) -> Choice:
    """What is in every prompt, on every storyline. It changes only when a player edits it."""
    pinned = recall.standing(story, budget // 2, cost)
    return lore.standing(story, budget - sum(cost(n.text) for n in pinned.chosen), cost) + pinned


def notes(scene: Scene) -> Choice:
    """What the narrator should be told now, and is not already in the window.

    Asked again for the same scene, with its choice now held, it chooses nothing more.
    """
    choice, room = Choice(), scene.room
    for source, share in SHARES:
        told = [note for note in scene.told_here if note.kind in source.KINDS]
        left = int(scene.budget * share) - scene.cost_of(told)
        found = source.choose(replace(scene, room=max(min(left, room), 0)))
        room -= scene.cost_of(found.chosen)
        choice += found
    return choice


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    """Those whose source has since been edited, forgotten or deleted."""
    gone: set[Note] = set()
    for source, _ in SHARES:
        if own := [note for note in held if note.kind in source.KINDS]:
            gone |= source.outdated(line, own)
    return gone
