"""What one view of the map shows. However tangled the story, it is never more than can be read."""

from collections import defaultdict
from dataclasses import dataclass, field
from heapq import nlargest
from math import ceil
from operator import attrgetter

from stories.history.survey import Fork, Saved

MOST = 14  # Storylines and save points that are shown one by one.
PAGE = 10  # Of those that crowd a single turn.
STRETCHES = 6  # About how many groups a crowd is split into.

Mark = Fork | Saved


@dataclass
class Stretch:
    """A run of turns with too much in it to draw, which can be zoomed into."""

    first: int
    last: int
    marks: list[Mark]


@dataclass
class Choice:
    marks: list[Mark]
    stretches: list[Stretch] = field(default_factory=list)
    page: int = 1
    pages: int = 1


def choose(marks: list[Mark], *, page: int = 1, wanted: Fork | None = None) -> Choice:
    """Everything if it fits. If not, what stands out, with the rest in stretches or on pages."""
    if len(marks) <= MOST:
        return Choice(marks)
    if all(mark.turn == marks[0].turn for mark in marks):
        marks = sorted(marks, key=lambda mark: (isinstance(mark, Fork), -mark.pk))
        pages = ceil(len(marks) / PAGE)
        page = marks.index(wanted) // PAGE + 1 if wanted in marks else min(page, pages)
        return Choice(marks[(page - 1) * PAGE : page * PAGE], [], page, pages)
    notable = _notable(marks, wanted)
    choice = Choice(list(notable))
    for stretch in _stretches([mark for mark in marks if mark not in notable]):
        if len(stretch.marks) == 1:
            choice.marks += stretch.marks
        else:
            choice.stretches.append(stretch)
    return choice


def _notable(marks: list[Mark], wanted: Fork | None) -> dict[Mark, None]:
    """Those last left, the named, the long, the one that runs furthest, and new save points."""
    forks = [mark for mark in marks if isinstance(mark, Fork)]
    newest = attrgetter("pk")
    notable: list[Mark] = [
        *([wanted] if wanted and wanted in forks else []),
        *nlargest(2, forks, key=attrgetter("left_at", "pk")),
        *nlargest(3, [fork for fork in forks if fork.is_named], key=newest),
        *nlargest(2, forks, key=lambda fork: fork.last_depth - fork.first_depth),
        *nlargest(1, forks, key=attrgetter("last_depth")),
        *nlargest(3, [mark for mark in marks if isinstance(mark, Saved)], key=newest),
    ]
    return dict.fromkeys(notable)


def _stretches(marks: list[Mark]) -> list[Stretch]:
    """By how much they hold and not by length, so that a bunch opens up as fast as a spread."""
    by_turn = defaultdict(list)
    for mark in marks:
        by_turn[mark.turn].append(mark)
    size = ceil(len(marks) / STRETCHES)
    stretches: list[Stretch] = []
    for turn, here in sorted(by_turn.items()):
        if stretches and len(stretches[-1].marks) + len(here) <= size:
            stretches[-1].marks += here
            stretches[-1].last = turn
        else:
            stretches.append(Stretch(turn, turn, here))
    return stretches
