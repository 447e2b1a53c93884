"""The one rule for where a write goes."""

from stories.history import line
from stories.history.change import Change
from stories.history.head import move_head
from stories.models import Branch, Kind, LineStep, Passage


def place(
    change: Change,
    passage: Passage,
    parent: Passage,
    replaces: Passage | None = None,
    *,
    read: bool = True,
) -> Passage:
    """Add a passage under `parent`, as another take of `replaces` if there is one.

    The head moves to it, unless it is only to be kept and not `read`.
    """
    passage.follow(parent)
    passage.take = 1 + line.takes_under(parent)
    passage.branch_id = _branch_for(passage, parent, replaces)
    # With no sibling, the parent is the tip: the line grows, and nothing leaves it.
    passage.last_read = read and passage.take == 1
    passage.save()
    if passage.take == 1:
        Passage.objects.filter(pk=parent.pk).update(continued=True)
    if passage.last_read:
        LineStep.objects.create(passage=passage, story_id=passage.story_id, depth=passage.depth)
    change.redraw(passage.depth)
    if read:
        move_head(change, passage)
    return passage


def _branch_for(passage: Passage, parent: Passage, replaces: Passage | None) -> int:
    if passage.take == 1 or not line.continues(replaces or parent):
        if replaces is None and passage.take > 1 and passage.kind == Kind.NARRATION:
            # The tip has only replies that were cut short and never read. This is a retry of them.
            replaces = parent.children.get(take=passage.take - 1)
        if replaces:
            return replaces.branch_id
        if Branch.objects.filter(pk=parent.branch_id, depth=parent.depth).update(
            depth=passage.depth
        ):
            return parent.branch_id
    fork = Branch.objects.create(story_id=parent.story_id, forked_from=parent, depth=passage.depth)
    return fork.pk
