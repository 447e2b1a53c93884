"""Which summaries the line lacks. Each look is bounded, whatever the story's length."""

from collections.abc import Iterator

from django.db.models import F

from memory.scene import Cost, Job
from memory.summaries import jobs, stretches
from memory.summaries.jobs import Haste
from memory.summaries.models import Rebuild, Summary
from memory.summaries.stretches import Stretch
from stories.history.line import Line
from stories.models import Passage

GROUP = 3  # Stretches to a roll-up.
JUST_LEFT = 2  # Stretches before the window that are made ahead of older ones.
REBUILDS = 2  # Offered at a time.


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    """What a player asked for, then what the prompt needs next, then the oldest that is missing."""
    again = Summary.objects.on(line).rebuildable().exclude(rebuild="")
    for row in again.order_by("rebuild", "depth", "is_rollup")[:REBUILDS]:
        yield _rebuilding(line, row, room, cost)

    line = stretches.settled(line)
    recent = stretches.newest(line, window_depth, JUST_LEFT)
    if not recent:
        return
    made = Summary.objects.on(line).stretches()
    done = set(made.filter(depth__gte=recent[0].depth).values_list("depth", flat=True))
    for stretch in [stretch for stretch in recent if stretch.depth not in done][
        : JUST_LEFT + GROUP
    ]:
        yield jobs.for_stretch(line, stretch, None, Haste.WHEN_COLD, room, cost)

    # A roll-up waits for all of its stretches, so none is missing before the newest one.
    reached = Summary.objects.on(line).rollups().values_list("depth", flat=True).first() or 0
    group: list[Summary] = []
    for row in made.filter(depth__gt=reached).reverse()[:GROUP]:
        if row.first_depth > reached + 1:  # An imported roll-up may end inside a stretch.
            break
        group.append(row)
        reached = row.depth
    if len(group) < GROUP:
        if reached + 1 < recent[0].first_depth and (oldest := stretches.following(line, reached)):
            yield jobs.for_stretch(line, oldest, None, Haste.IN_A_PAUSE, room, cost)
    elif not any(row.rebuild for row in group):
        haste = Haste.WHEN_COLD if reached >= recent[0].depth else Haste.IN_A_PAUSE
        yield jobs.for_rollup(_base(line, reached), group, None, haste, room, cost)


def after_correction(passage: Passage) -> None:
    """An edit stays, flagged. Its stretch is still read again, for the memories."""
    covering = Summary.objects.covering(passage)
    covering.stretches().filter(edited=False).update(text="")
    covering.stretches().update(rebuild=Rebuild.DUE, read_to=0, version=F("version") + 1)
    covering.exclude(text="").update(flagged=True)


def _rebuilding(line: Line, row: Summary, room: int, cost: Cost) -> Job:
    haste = Haste.AT_ONCE if row.rebuild == Rebuild.ASKED else Haste.WHEN_COLD
    if not row.is_rollup:
        return jobs.for_stretch(line, Stretch(row.first_depth, row.depth), row, haste, room, cost)
    group = list(Summary.objects.on(line, row.depth).stretches()[:GROUP])[::-1]
    return jobs.for_rollup(_base(line, row.depth), group, row, haste, room, cost)


def _base(line: Line, depth: int) -> Summary | None:
    return Summary.objects.on(line, depth - 1).rollups().exclude(text="").first()
