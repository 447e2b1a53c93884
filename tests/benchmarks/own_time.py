"""Storyteller's own time and storage, with an instant stand-in model and all of memory on."""

from itertools import islice
from statistics import median

from django.db import connection

from storyteller.household.models import DEFAULT_REPLY_LENGTH
from storyteller.narration.models import PromptRecord
from storyteller.search import index
from tests.benchmarks.baseline import share_carried
from tests.benchmarks.stage import Wire, heading, moves, seconds, show, stage, voyage
from tests.device import Device

PLAYED = 200
TIMED = 40


def run(sizes=(100, 10_000)):
    with stage() as (server, standin):
        _storage(server)
        for turns in sizes:
            with Device(server.url, voyage(turns), patience=3600) as device:
                device.rested(pause=0.5)
                standin.requests.clear()
                heading(f"Our own time at {turns:,} turns, medians of {TIMED}")
                _times(device)


def _storage(server):
    with Device(server.url, voyage(30)) as device:
        device.rested()
        before = stored()
        for move in islice(moves(2), PLAYED):
            device.play(move)
            device.rested()
    heading(f"{PLAYED} played turns")
    show("Stored for each turn", f"{(stored() - before) / PLAYED / 1000:.1f} KB", "at most 6 KB")
    records = PromptRecord.objects.filter(passage__story=device.story)
    share = share_carried(records, DEFAULT_REPLY_LENGTH)
    show("Story carried, of the baseline's", f"{share:.0%}", "at least 75%")


def stored():
    index.catch_up()
    with connection.cursor() as cursor:
        pages, free, size = (
            cursor.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def _times(device):
    wire = Wire(device)
    empty = wire.empty_view()
    show("An empty view", f"{empty * 1000:.1f} ms")

    def report(figure, times, target=""):
        show(figure, f"{median(times) * 1000:.1f} ms, {median(times) / empty:.1f}×", target)

    def first_chunk(command, fields):
        wire.do(command, **fields)
        device.first_word()

    def narrated(command, **fields):
        taken = seconds(first_chunk, command, fields)
        device.landed()
        device.rested()
        return taken

    def moved(command):
        taken = seconds(wire.do, command)
        device.hear_until(f'data-revision="{device.state["revision"]}"')
        return taken

    sends = [narrated("send", kind="do", text=move) for move in islice(moves(3), TIMED)]
    report("Send to the first chunk", sends, "at most 8× (about 35 ms)")
    report("Retry to the first chunk", [narrated("retry") for _ in range(TIMED)])
    for command in ("undo", "redo"):
        report(command.title(), [moved(command) for _ in range(TIMED)], "at most 3× (about 13 ms)")
        device.rested()
    for figure, path in (("Open", ""), ("The next prompt", "prompt/")):
        report(figure, [seconds(wire.get, path) for _ in range(TIMED)])
