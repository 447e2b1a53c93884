"""Where everything goes: a row for each thing that happens, in the order of turns, and a lane for
each storyline. No two lines cross."""

from dataclasses import dataclass, field
from enum import IntEnum

from stories.history import storylines
from stories.history.storylines import Storyline
from stories.history.survey import Fork, Saved, Survey
from storyteller.map.choosing import Choice, Stretch


class Stop(IntEnum):
    """In the order that they come within a turn."""

    START = 0
    FORK = 1
    STRETCH = 2
    SAVE = 3
    LEFT = 4
    END = 5
    HEAD = 6
    TIP = 7


@dataclass(eq=False)
class Strand:
    """A line as it is drawn. The current one is number 0, with no storyline and no parent."""

    pk: int
    storyline: Storyline | None = None
    parent: Strand | None = None
    turn: int = 0  # The first in which it differs from that parent.
    own_turn: int = 0  # Later than that, if storylines between the two are not drawn.
    lane: int = 0
    top: int = 0
    bottom: int = 0
    children: list[Strand] = field(default_factory=list)


@dataclass
class Row:
    turn: int
    stop: Stop
    strands: list[Strand]  # Those that begin in a FORK. Any other row is on exactly one.
    saved: Saved | None = None
    stretch: Stretch | None = None
    rank: int = 0


@dataclass(frozen=True)
class Layout:
    strands: list[Strand]  # The current line first.
    rows: list[Row]


def lay_out(found: Survey, head_turn: int, choice: Choice) -> Layout:
    trunk = Strand(0)
    drawn = _strands(trunk, choice)
    ordered = _outwards(trunk)

    rows = [Row(0, Stop.START, [trunk]), Row(head_turn, Stop.HEAD, [trunk])]
    if found.last_turn > head_turn:
        rows.append(Row(found.last_turn, Stop.TIP, [trunk]))
    rows += _rows_of(ordered)
    for mark in choice.marks:
        if isinstance(mark, Saved):
            rows.append(Row(mark.turn, Stop.SAVE, [drawn[mark.fork]], saved=mark))
    for stretch in choice.stretches:
        rows.append(Row(stretch.first, Stop.STRETCH, [trunk], stretch=stretch))
    rows.sort(key=lambda row: (row.turn, row.stop, row.rank))
    _give_lanes(ordered, rows)
    return Layout(ordered, rows)


def _strands(trunk: Strand, choice: Choice) -> dict[Fork | None, Strand]:
    """For what was chosen, and for the storylines in which those meet on their way to the line."""
    chosen = [mark if isinstance(mark, Fork) else mark.fork for mark in choice.marks]
    forks = {fork: None for fork in chosen if fork}
    passed = set(forks)
    for fork in list(forks):
        above = fork.parent
        while above and above not in passed:
            passed.add(above)
            above = above.parent
        if above:
            forks[above] = None

    described = storylines.describe({fork.pk: fork.first_depth for fork in forks})
    drawn: dict[Fork | None, Strand] = {None: trunk}
    drawn |= {fork: Strand(fork.pk, described[fork.pk], own_turn=fork.turn) for fork in forks}
    for fork in forks:
        way = fork
        while way.parent and way.parent not in forks:
            way = way.parent
        strand, parent = drawn[fork], drawn[way.parent]
        strand.parent, strand.turn = parent, way.turn
        parent.children.append(strand)
    return drawn


def _outwards(trunk: Strand) -> list[Strand]:
    """Each after its parent. A later fork lies nearer to that, so that an earlier one clears it."""
    ordered, waiting = [], [trunk]
    while waiting:
        ordered.append(strand := waiting.pop())
        waiting += sorted(strand.children, key=lambda each: (each.turn, _end(each), -each.pk))
    return ordered


def _end(strand: Strand) -> int:
    return strand.storyline.last_turn if strand.storyline else 0


def _rows_of(ordered: list[Strand]) -> list[Row]:
    forks: dict[tuple[int, int], Row] = {}
    ranks: dict[Strand, int] = {}
    rows = []
    for place, strand in enumerate(ordered):
        if not (strand.parent and strand.storyline):
            continue
        # One that forks in the turn that its parent did needs a row below its parent's.
        rank = ranks[strand] = ranks[strand.parent] + 1 if strand.parent.turn == strand.turn else 0
        fork = forks.setdefault((strand.turn, rank), Row(strand.turn, Stop.FORK, [], rank=rank))
        fork.strands.append(strand)
        # The outermost ends first, so that each label is next to its own line.
        rows.append(Row(_end(strand), Stop.END, [strand], rank=-place))
        if strand.storyline.read_turn < _end(strand):
            rows.append(Row(strand.storyline.read_turn, Stop.LEFT, [strand], rank=-place))
    return [*forks.values(), *rows]


def _give_lanes(ordered: list[Strand], rows: list[Row]) -> None:
    for at, row in enumerate(rows):
        for strand in row.strands if row.stop != Stop.STRETCH else ():
            strand.bottom = at
            if row.stop == Stop.FORK and strand.parent:
                strand.top = strand.parent.bottom = at
    outermost = [0] * len(rows)
    for strand in ordered[1:]:
        span = range(strand.top, strand.bottom + 1)
        strand.lane = 1 + max(outermost[at] for at in span)
        for at in span:
            outermost[at] = strand.lane
