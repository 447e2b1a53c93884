"""The story map and the reading view, over HTTP, in stories of several shapes."""

from statistics import median

from tests import prose
from tests.benchmarks.stage import Wire, heading, seconds, show, stage, voyage
from tests.device import Device
from tests.map.shapes import forked, nested

TURNS = 10_000
TIMED = 40
TARGET = "at most 12×"


def run():
    def words():
        return {"prose": prose.replies(1), "inputs": prose.moves(1)}

    bunched = [TURNS - number % 50 for number in range(500)]
    shapes = [
        ("no forks", lambda: voyage(TURNS), TARGET),
        ("500 forks along the line", lambda: voyage(TURNS, forks=500), TARGET),
        ("500 forks, each from the last", lambda: nested(TURNS, 500, **words()), TARGET),
        ("500 forks on one turn", lambda: forked(TURNS, [5000] * 500, **words()), TARGET),
        ("500 forks in the last 50 turns", lambda: forked(TURNS, bunched, **words()), TARGET),
        ("5,000 forks, each from the last", lambda: nested(TURNS, 5000, **words()), ""),
        ("12,000 takes of one turn", lambda: voyage(TURNS, forks=1, takes=12_000, takes_on=9), ""),
    ]
    # Another story is the open one, since memory's work on these would take minutes and is no
    # part of the map.
    with stage() as (server, _), Device(server.url, voyage(2)) as device:
        device.rested(pause=0.5)
        for shape, build, target in shapes:
            heading(f"{TURNS:,} turns with {shape}, medians of {TIMED}")
            _times(build(), device, target)


def _times(story, device, target):
    wire, under = Wire(device), story.get_absolute_url()
    empty = wire.empty_view()
    show("An empty view", f"{empty * 1000:.1f} ms")

    def report(figure, path, target="", times=TIMED):
        taken = median(seconds(wire.get, under + path) for _ in range(times))
        show(figure, f"{taken * 1000:.1f} ms, {taken / empty:.1f}×", target)

    report("The map", "map/", target)
    report("The map as a list", "saved/")
    branches = story.branches
    if branches.count() > 1:
        # The last page, of the storyline that runs furthest.
        furthest = branches.filter(left_at__isnull=False).order_by("-depth").first()
        report("Comparing a storyline", f"map/storylines/{furthest.pk}/?compare&turn={TURNS}")
    else:
        report("Opening the reading view", "read/")
        report("The whole book, median of 3", "read/?part=all", times=3)
