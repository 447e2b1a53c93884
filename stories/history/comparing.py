"""A kept storyline beside the current line, from where they part.

It reads a row for each branch between the two, and only the turns that are shown.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import msgspec
from django.db import connection

from stories.history import line
from stories.history.line import Line
from stories.models import Passage

# The last passage on the way in each branch, going up until one is on the line.
_ENDS = """
WITH RECURSIVE ends(depth, branch_id, id) AS (
    SELECT depth, branch_id, id FROM stories_passage WHERE id = %s
    UNION ALL
    SELECT p.depth, p.branch_id, p.id
    FROM ends JOIN stories_branch b ON b.id = ends.branch_id
    JOIN stories_passage p ON p.id = b.forked_from_id
    WHERE NOT EXISTS (SELECT 1 FROM stories_linestep WHERE passage_id = ends.id)
)
SELECT json_group_array(json_array(depth, branch_id, id)) FROM ends
"""
# Before its end, a branch goes on from only one passage at each depth.
_STEP = """
SELECT id, turn, NOT EXISTS (SELECT 1 FROM stories_linestep WHERE passage_id = p.id)
FROM stories_passage p WHERE id = COALESCE(%s, (
    SELECT parent_id FROM stories_passage WHERE branch_id = %s AND depth = %s + 1
))
"""


class Pair(NamedTuple):
    turn: int
    kept: list[Passage]
    current: list[Passage]


class Step(NamedTuple):
    pk: int
    turn: int
    is_apart: bool


class Way:
    """A passage that is off the line, and its ancestors as far up as the line."""

    def __init__(self, end_id: int) -> None:
        with connection.cursor() as cursor:
            self._ends = sorted(msgspec.json.decode(cursor.execute(_ENDS, [end_id]).fetchone()[0]))
        first, last = self._ends[0][0], self._ends[-1][0]
        # The first end is on the line, unless it is in the branch that begins at the root.
        depths = range(0 if self.at(first).is_apart else first, last + 1)
        self.apart = depths[bisect_left(depths, True, key=lambda at: self.at(at).is_apart) :]

    def at(self, depth: int) -> Step:
        last, branch_id, pk = self._ends[bisect_left(self._ends, [depth])]
        with connection.cursor() as cursor:
            cursor.execute(_STEP, [pk if depth == last else None, branch_id, depth])
            return Step(*cursor.fetchone())

    def turns(self, first: int, last: int) -> list[Passage]:
        """Its passages in these turns, but for those that the line has too."""
        start = bisect_left(self.apart, first, key=lambda depth: self.at(depth).turn)
        steps = takewhile(lambda step: step.turn <= last, map(self.at, self.apart[start:]))
        return list(Passage.objects.filter(pk__in=[step.pk for step in steps]).order_by("depth"))


@dataclass(frozen=True)
class Comparison:
    shared: Passage  # The last passage that both have.
    tip: Passage
    way: Way
    first_turn: int  # The first in which the kept storyline has something of its own.

    def pairs(self, first: int, last: int, *, both: bool) -> list[Pair]:
        """These turns of the kept storyline, and of the current line too if `both`."""
        pairs = {turn: Pair(turn, [], []) for turn in range(first, last + 1)}
        for passage in self.way.turns(first, last):
            pairs[passage.turn].kept.append(passage)
        for passage in Line.to(self.tip).turns(first, last) if both else ():
            if passage.depth > self.shared.depth:
                pairs[passage.turn].current.append(passage)
        return [pair for pair in pairs.values() if pair.kept or pair.current]


def compare(story_id: int, end_id: int) -> Comparison:
    """`end_id` names a passage that is off the line."""
    way, tip = Way(end_id), line.tip(story_id)
    parting = way.apart[0]
    return Comparison(Line.to(tip).at(parting - 1), tip, way, way.at(parting).turn)
