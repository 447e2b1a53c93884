"""The ways a player moves the head. None of them deletes, creates or forks anything."""

from django.utils.translation import gettext as _

from stories.history import line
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
    earlier = change.line.passages(here.depth - 2).filter(turn=here.turn - 1)
    go_to(change, earlier.reverse()[0])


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
    take = Passage.objects.filter(
        parent=parent_id, parent__in=change.line.passages(0).filter(pk=parent_id), take=number
    ).first()
    if take is None:
        raise Stale
    beside = change.line.passages(take.depth).first()
    go_to(change, take)
    if beside and beside.turn < here.turn:
        _resume(change, line.tip(take.story_id), take.depth)


def reopen(change: Change, branch: Branch) -> None:
    """Make a kept storyline current, where it was last read."""
    end = branch.passages.filter(depth=branch.depth).order_by("-last_read", "-take")[0]
    shared = branch.passages.filter(step__isnull=False).order_by("-depth").first()
    first = shared or branch.forked_from
    go_to(change, end)
    _resume(change, end, first.depth + 1 if first else 1)


def _resume(change: Change, end: Passage, first: int) -> None:
    # A head that was undone to before the fork says nothing of this storyline: take its end.
    depth = Branch.objects.values_list("read_depth", flat=True).get(pk=end.branch_id)
    if depth is None or not first <= depth <= end.depth:
        depth = end.depth
    move_head(change, line.Line.to(end).at(depth))
