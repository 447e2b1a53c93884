"""A kept storyline beside the current line, from where they part."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db import connection

from stories.history import line
from stories.history.line import Line
from stories.history.switch import ABOVE
from stories.models import Passage


class Pair(NamedTuple):
    turn: int
    kept: list[Passage]
    current: list[Passage]


@dataclass(frozen=True)
class Comparison:
    shared: Passage  # The last passage that both have.
    tip: Passage
    apart: list[tuple[int, int]]  # The id and turn of each passage of the kept one after that.

    @property
    def first_turn(self) -> int:
        """The first in which the kept storyline has something of its own."""
        return self.apart[0][1]

    def pairs(self, first: int, last: int, *, both: bool) -> list[Pair]:
        """These turns of the kept storyline, and of the current line too if `both`."""
        pairs = {turn: Pair(turn, [], []) for turn in range(first, last + 1)}
        wanted = [pk for pk, turn in self.apart if turn in pairs]
        for passage in Passage.objects.filter(pk__in=wanted).order_by("depth"):
            pairs[passage.turn].kept.append(passage)
        for passage in Line.to(self.tip).turns(first, last) if both else ():
            if passage.depth > self.shared.depth:
                pairs[passage.turn].current.append(passage)
        return [pair for pair in pairs.values() if pair.kept or pair.current]


def compare(story_id: int, end_id: int) -> Comparison:
    """`end_id` names a passage that is off the line."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT id, turn FROM ({ABOVE}) ORDER BY depth", [end_id])
        apart = cursor.fetchall()
    return Comparison(Passage.objects.get(children=apart[0][0]), line.tip(story_id), apart)
