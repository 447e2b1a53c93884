"""Every feature in households of every shape. The shapes take turns, so noise hits them alike."""

import random
import time
from contextlib import ExitStack
from functools import partial
from itertools import count
from statistics import median

from stories.models import Story
from tests import server as cli
from tests.benchmarks import shapes
from tests.benchmarks.stage import Wire, heading, instant_model, moves, seconds
from tests.device import Device

TIMED, FEWEST = 9, 5
PATIENCE = 12  # Seconds, for each figure. A slow one is not worth all its goes.
TARGET = 1.5
ADMIN = "/admin/stories/"
PAGES = {
    "Pages": {
        "Open": "",
        "Page back": "earlier/{half_way}/",
        "Catch up": "now/?revision=-1",
        "The library": "/",
        "The library, by title": "/?order=title",
        "The library, filtered": "/?q=e",
        "The bin": "/bin/",
        "The import page": "/import/",
        "The reading view": "read/",
    },
    "Panels": {
        "Storylines": "saved/",
        "World": "world/",
        "Memory": "memory/",
        "Memory: summaries": "summaries/",
        "Memory: recall": "recall/",
        "Memory: progress": "recall/progress/",
        "Lore": "lore/",
        "Lore, filtered": "lore/list/?q=whale",
        "Documents": "documents/",
        "Pictures": "pictures/",
        "Set-up": "setup/",
        "Narrator": "narrator/",
        "Prompt": "prompt/",
        "Direction": "direction/",
        "Search": "search/",
        "Search for a word": "search/results/?q=the",
        "Search the library": "/search/?q=whale",
    },
    "Dialogs": {
        "The map": "map/",
        "The map: this line": "map/line/",
        "The map: a storyline": "map/storylines/{kept}/",
        "The map: a save point": "map/save-points/{middle_point}/",
        "Look at a turn": "passages/{early}/",
        "Edit a passage": "passages/{early}/edit/",
        "Name a save point": "passages/{tip}/save/",
        "A passage's pictures": "passages/{tip}/pictures/",
        "Rename a storyline": "storylines/{kept}/rename/",
        "Discard a storyline": "storylines/{kept}/discard/",
        "Rename a save point": "save-points/{last_point}/rename/",
        "Your character": "character/",
        "A lore card": "lore/{card}/",
        "A summary": "summaries/{summary}/",
        "A memory": "recall/{memory}/",
        "A world entry": "world/entry/people/",
        "Trackers": "world/trackers/",
        "A tracker's value": "world/value/?key=hp",
        "A picture": "pictures/{picture}/",
        "Someone in the cast": "cast/{cast}/",
        "Share": "share/",
        "Export": "export/",
        "Save as a scenario": "scenario/",
    },
    "The admin": {
        "Stories": ADMIN + "story/",
        "A story": ADMIN + "story/{story}/change/",
        "Branches": ADMIN + "branch/?story__id__exact={story}",
        "A branch": ADMIN + "branch/{storyline}/change/",
        "Passages": ADMIN + "passage/",
        "A story's passages": ADMIN + "passage/?story__id__exact={story}",
        "A passage": ADMIN + "passage/{tip}/change/",
        "Heads": ADMIN + "head/",
        "A head": ADMIN + "head/{story}/change/",
    },
}


class House:
    """One household with its server, and a device that has the story open."""

    def __init__(self, stack, name, standin):
        self.home, self.ids = stack.enter_context(shapes.copy_of(name, standin))
        self.server = stack.enter_context(cli.Server(self.home))
        self.device = stack.enter_context(self.join())
        self.wire = Wire(self.device)
        self.moves = moves(5)  # Each differs, since a move that is sent again skips its scan.

    def join(self):
        return Device(self.server.url, Story(pk=self.ids["story"]), patience=600)

    def get(self, path):
        self.wire.get(path.format_map(self.ids))

    def do(self, command, **fields):
        self.wire.do(command, **{name: self.ids.get(each, each) for name, each in fields.items()})

    def correct(self, passage, text):
        self.do("correct", passage=passage, text=text, everywhere="on")

    def narrate(self, command, **fields):
        self.do(command, **fields)
        self.device.first_word()

    def send(self):
        self.narrate("send", kind="do", text=next(self.moves))

    def connect(self):
        with self.device.listen() as socket:
            assert socket.ping().wait(self.device.patience)

    def command(self, *arguments):
        filled = (each.format(home=self.home, **self.ids) for each in arguments)
        finished = cli.run(self.home, *filled, timeout=600)
        assert finished.returncode == 0, finished.stdout + finished.stderr


def run(names=tuple(shapes.SHAPES)):
    began = time.monotonic()
    shapes.build(*names)
    heading(f"The shapes were ready in {time.monotonic() - began:.0f} s")
    print(f"  Medians of {FEWEST} to {TIMED} in ms, with each one's ratio to the first.")
    print(f"  The target for a ratio is {TARGET}, and * marks a miss.")
    with instant_model() as standin, ExitStack() as stack:
        houses = [House(stack, name, standin) for name in names]
        for title, pages in PAGES.items():
            _head(title, names)
            _settle(houses)
            for figure, path in pages.items():
                _compare(houses, {figure: partial(House.get, path=path)}, wakes=False)
        _head("Commands", names)
        _commands(houses)
        _head("Far back, once", names)
        _far_back(houses)
        _head("Command line, once", names)
        _command_line(houses)


def _do(command, **fields):
    return lambda house: house.do(command, **fields)


def _commands(houses):
    compare = partial(_compare, houses)
    compare({"Connect the socket": House.connect})
    compare({"Undo": _do("undo"), "Redo": _do("redo")})
    compare(
        {
            "Step a take back": _do("take", parent="move", take=1),
            "Step a take on": _do("take", parent="move", take=2),
        }
    )
    compare(
        {
            "Restore a save point": _do("save-points/restore", target="middle_point"),
            "Go to the newest turn": _do("go", target="tip"),
        }
    )
    compare(
        {
            "Switch storyline": _do("storylines/reopen", target="kept"),
            "Switch back": _do("storylines/reopen", target="storyline"),
        }
    )
    compare({"Add a save point": _do("save-points/add", passage="tip")})
    words = (f"The sea was calm, for day {day}." for day in count())
    compare({"Correct the last reply": lambda house: house.correct("tip", next(words))})
    compare({"Retry, to the first chunk": lambda house: house.narrate("retry")})
    compare({"Send, to the first chunk": House.send})
    for house in houses:
        house.ids["told"] = house.device.look().css("[data-passage]")[-1].attributes["data-passage"]
    compare({"A reply's prompt": partial(House.get, path="passages/{told}/prompt/")}, wakes=False)


def _far_back(houses):
    """Each changes all that follows an early turn, so its cost grows with the story."""
    compare = partial(_compare, houses, most=1, target=None)
    compare({"Correct turn 2": lambda house: house.correct("early", "Call me later.")})
    # Recall would take minutes to follow, so each goes back before the next has its turn.
    times = [
        (
            seconds(partial(house.do, "storylines/reopen", target="first_storyline")),
            seconds(partial(house.do, "storylines/reopen", target="storyline")),
        )
        for house in houses
    ]
    for figure, row in zip(
        ("To the first storyline", "And back"), zip(*times, strict=True), strict=True
    ):
        _row(figure, row, None)


def _command_line(houses):
    for house in houses:
        house.server.stop()
    for figure, arguments in {
        "member list": ("member", "list"),
        "export": ("export", "{story}", "-o", "{home}/story.zip"),
        "backup": ("backup", "{home}/backup.zip"),
        "doctor": ("doctor",),
    }.items():
        _row(figure, [seconds(house.command, *arguments) for house in houses], None)


def _compare(houses, actions, *, most=TIMED, target=TARGET, wakes=True):
    """A round of the actions leaves each story ready for the next. What they wake is waited for."""
    times = {figure: {house: [] for house in houses} for figure in actions}
    chance, end = random.Random(1), time.monotonic() + PATIENCE * len(actions)
    for done in range(1, most + 1):
        for figure, action in actions.items():
            for house in chance.sample(houses, len(houses)):
                times[figure][house].append(seconds(action, house))
                house.device.landed()
                if wakes:  # At once, or its chores would be timed as the next house's.
                    house.device.rested()
        if done >= FEWEST and time.monotonic() > end:
            break
    for figure, taken in times.items():
        _row(figure, list(map(median, taken.values())), target)


def _settle(houses):
    for house in houses:
        house.device.rested()


def _head(title, names):
    heading(f"{title:<28}" + "".join(f"{name:>15} " for name in names).rstrip())


def _row(figure, times, target):
    cells = [f"{times[0] * 1000:.1f} "]
    for taken in times[1:]:
        ratio = taken / times[0]
        mark = "*" if target and ratio > target else " "
        cells.append(f"{taken * 1000:.{taken < 1:d}f} {ratio:4.1f}×{mark}")
    print(f"  {figure:<26}" + "".join(f"{cell:>16}" for cell in cells).rstrip(), flush=True)
