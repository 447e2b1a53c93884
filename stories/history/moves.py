"""The ways a player moves the head. None of them deletes, creates or forks anything."""

from django.utils.translation import gettext as _

from stories.history import line, storylines
from stories.history.change import Change, Refused, Stale
from stories.history.head import move_head
from stories.history.narrating import interrupt
from stories.models import Branch, Passage


def can_undo(change: Change) -> bool:
    return change.head.passage.turn > 1


def can_redo(change: Change) -> bool:
    return line.continues(change.head.passage)


def undo(change: Change) -> None:
    """Step back one turn. The turn is kept, so Redo can return to it."""
    if not can_undo(change):
        raise Refused(_("This is the first turn, so there is nothing to undo."))
    here = change.head.passage
    earlier = change.line.run(here.depth - 2, here.depth - 1)
    go_to(change, next(passage for passage in reversed(earlier) if passage.turn < here.turn))


def redo(change: Change) -> None:
    ahead = line.after(change.head.passage, 1)
    if not ahead:
        raise Refused(_("There is nothing to redo."))
    go_to(change, ahead[0])


def go_to(change: Change, target: Passage) -> None:
    interrupt(change)
    move_head(change, target)


def step_to_take(change: Change, parent_id: int, number: int) -> None:
    """Show another take. That of an earlier turn comes with its own continuation."""
    here = change.head.passage
    take = Passage.objects.filter(parent=parent_id, take=number).first()
    if take is None or not change.line.passages(0).filter(pk=parent_id).exists():
        raise Stale
    beside = change.line.passages(take.depth).first()
    if take == beside:
        go_to(change, here)
        return
    go_to(change, take)
    if beside and beside.turn < here.turn:
        tip = line.tip(take.story_id)
        # A head that was undone to before this take says nothing of its future: take the end.
        depth = tip.read_depth or 0
        move_head(change, line.Line.to(tip).at(depth) if depth >= take.depth else tip)


def reopen(change: Change, branch: Branch) -> None:
    """Make a kept storyline current, where it was last read."""
    storyline = storylines.described(branch)
    end = Passage.objects.get(pk=storyline.end_id)
    go_to(change, end)
    move_head(change, line.Line.to(end).at(storyline.read_depth))
