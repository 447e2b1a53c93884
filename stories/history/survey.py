"""The shape of a whole story: where each kept storyline parts from another.

It reads a few rows for each branch and none for each turn or take. There may be thousands of
branches, so it is plain SQL.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from django.db import connection

from stories.history.storylines import describe
from stories.models.tree import INPUTS

# The turn in which the branch of `p` goes on from it. A lone take has none.
_ONWARD = """(
    SELECT CASE parent_id WHEN p.id THEN turn END FROM stories_passage
    WHERE branch_id = p.branch_id AND depth = p.depth + 1 LIMIT 1
)"""
# Only what follows an input can be in the same turn, so nothing else needs looking up.
_INPUTS = ", ".join(f"'{kind}'" for kind in INPUTS)
_ON_LINE = "EXISTS (SELECT 1 FROM stories_linestep WHERE passage_id = p.id)"

_TIP = f"""
SELECT p.branch_id, p.depth, p.turn, {_ONWARD}, b.name
FROM stories_linestep s JOIN stories_passage p ON p.id = s.passage_id
JOIN stories_branch b ON b.id = p.branch_id
WHERE s.story_id = %s ORDER BY s.depth DESC LIMIT 1
"""
# As one value, since each row that is fetched lets go of the GIL and must wait to get it back.
_FORKS = f"""
SELECT json_group_array(json_array(
    b.id, p.branch_id, p.depth, p.turn, {_ONWARD}, {_ON_LINE}, p.id,
    IIF(p.kind IN ({_INPUTS}), (
        SELECT turn FROM stories_passage WHERE branch_id = b.id AND depth = p.depth + 1 LIMIT 1
    ), p.turn + 1),
    b.depth, b.name != '', COALESCE(b.left_at, '')
))
FROM stories_branch b LEFT JOIN stories_passage p ON p.id = b.forked_from_id
WHERE b.story_id = %s AND b.depth >= %s
"""
_SAVE_POINTS = f"""
SELECT s.id, s.name, p.turn, p.branch_id, p.depth, {_ON_LINE}
FROM stories_savepoint s JOIN stories_passage p ON p.id = s.passage_id WHERE s.story_id = %s
"""


@dataclass(slots=True, eq=False)
class Fork:
    """A kept storyline: the part of a branch that is off the line."""

    pk: int
    turn: int  # The first in which it differs from its parent.
    first_depth: int
    last_depth: int
    is_named: bool
    left_at: str  # Only to sort by.
    parent: Fork | None = field(default=None, repr=False)  # None is the current line.


class Saved(NamedTuple):
    pk: int
    name: str
    turn: int
    fork: Fork | None
    is_on_line: bool  # With no fork either, it is on a lone take beside the line.


@dataclass(frozen=True)
class Survey:
    name: str  # The current line goes by that of the branch in which it ends.
    last_turn: int
    forks: dict[int, Fork]

    def holder(self, branch_id: int, depth: int) -> Fork | None:
        """The kept storyline that a passage belongs to, if any."""
        fork = self.forks.get(branch_id)
        return fork if fork and depth >= fork.first_depth else None


def survey(story_id: int, from_depth: int = 0) -> Survey:
    """With `from_depth`, it reads less, and is right only about what forks there or deeper."""
    with connection.cursor() as cursor:
        *tip, name = cursor.execute(_TIP, [story_id]).fetchone()
        [forks] = cursor.execute(_FORKS, [story_id, from_depth]).fetchone()
    rows = {row[0]: row for row in msgspec.json.decode(forks)}

    # The line runs through a chain of branches, and leaves each where the next one forked.
    exits = {}
    branch_id, depth, turn, onward = tip
    while branch_id in rows:
        exits[branch_id] = (onward, depth + 1) if onward else (turn, depth), depth
        branch_id, depth, turn, onward = rows[branch_id][1:5]

    found = Survey(name, tip[2], {})
    for pk, _, depth, _, _, _, _, first_turn, last_depth, is_named, left_at in rows.values():
        start, reach = exits.get(pk) or ((first_turn, depth + 1), None)
        if reach != last_depth:
            found.forks[pk] = Fork(pk, *start, last_depth, is_named, left_at)

    at_ends = []
    for pk, fork in found.forks.items():
        branch_id, depth, turn, onward, is_on_line, passage_id = rows[pk][1:7]
        if pk in exits or is_on_line:
            continue
        fork.parent = parent = found.holder(branch_id, depth)
        if parent and depth == parent.last_depth:
            at_ends.append((fork, parent, passage_id, turn))
        elif not (parent and onward):
            fork.turn = turn  # It grew from a lone take, and differs from that take on.

    # Seldom, one forks where its parent ends, and then it matters on which take that ends.
    ends = describe({parent.pk: parent.first_depth for _, parent, _, _ in at_ends})
    for fork, parent, passage_id, turn in at_ends:
        if passage_id != ends[parent.pk].end_id:
            fork.turn = turn
    return found


def save_points(story_id: int, found: Survey) -> list[Saved]:
    with connection.cursor() as cursor:
        rows = cursor.execute(_SAVE_POINTS, [story_id]).fetchall()
    return [
        Saved(pk, name, turn, None if on_line else found.holder(branch_id, depth), bool(on_line))
        for pk, name, turn, branch_id, depth, on_line in rows
    ]
