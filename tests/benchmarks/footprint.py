"""The server's memory in play, and how soon it starts. The model is another process's."""

from itertools import islice
from statistics import median
from textwrap import wrap

import httpx
import psutil

from stories.models import Story
from tests import prose
from tests.benchmarks import shapes
from tests.benchmarks.sizes import PAGES
from tests.benchmarks.stage import Wire, heading, instant_model, moves, seconds, show
from tests.device import Device
from tests.server import Server
from tests.standin.script import Reply

STARTS = 5
PLAYED, READINGS = 2000, 4
# Waiting for background work after every turn, or for each word, would take most of the time.
TURNS_A_REST = 20


def run(played=PLAYED):
    with instant_model() as standin, shapes.copy_of(shapes.LONG, standin) as (home, ids):
        heading(f"The server at {shapes.LONG}")
        starts = [_start(home) for _ in range(STARTS)]
        show(f"Start to first page, median of {STARTS}", f"{median(starts):.2f} s", "within 1.5 s")
        with Server(home) as server, Device(server.url, Story(pk=ids["story"])) as device:

            def report(figure, target="within 150 MiB"):
                resident = psutil.Process(server.process.pid).memory_info().rss / 2**20
                show(f"Resident memory {figure}", f"{resident:.1f} MiB", target)

            replies = prose.replies(7)
            standin.respond = lambda body: Reply(wrap(next(replies), 80, drop_whitespace=False))
            wire, script = Wire(device), moves(2)
            device.rested()
            report("with the story open")
            for path in PAGES["Panels"].values():
                wire.get(path.format_map(ids))
            report("after every panel")
            for reading in range(1, READINGS + 1):
                for turn, move in enumerate(islice(script, played // READINGS), 1):
                    wire.do("send", kind="do", text=move)
                    device.landed()
                    if turn % TURNS_A_REST == 0:
                        device.rested()
                        standin.requests.clear()
                report(f"after {reading * played // READINGS:,} played turns", "the same, and flat")


def _start(home):
    server = Server(home)
    with httpx.Client(trust_env=False) as http:
        try:
            return seconds(lambda: http.get(server.start().url).raise_for_status())
        finally:
            server.stop()
