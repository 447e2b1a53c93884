"""The one way to move the head."""

from stories.history import line
from stories.history.change import Change
from stories.history.switch import switch_line
from stories.models import Passage


def move_head(change: Change, target: Passage) -> None:
    """Read from `target`. If it is off the line, its own line becomes current."""
    was = change.head.passage
    if not line.is_on_line(target):
        change.redraw(switch_line(target, was.depth))
    if target.is_input:
        # The head never rests inside a turn.
        target = next((p for p in line.after(target, 1) if p.answers(target)), target)
    change.head.passage = target
    change.redraw(min(was.depth, target.depth) + 1)
