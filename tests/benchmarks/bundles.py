"""Import and export of long stories, while someone else plays."""

import json
import re
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from django.conf import settings

from bundles.loading import load_story
from stories.erasing import erase
from stories.models import Story
from tests import server as cli
from tests.benchmarks.stage import heading, machine, seconds, show, stage, voyage
from tests.device import Device

SIZES = (10_000, 100_000)
FORKS = 5000


def run(sizes=SIZES):
    with (
        stage() as (server, _),
        tempfile.TemporaryDirectory() as folder,
        Device(server.url, voyage(20), patience=600) as neighbour,
    ):
        for turns in sizes:
            _carry(turns, neighbour, Path(folder))
        _forks(neighbour, Path(folder))


def _carry(turns, neighbour, folder):
    heading(f"Bundles, {turns:,} turns")
    story, ours, theirs = voyage(turns), folder / "ours.zip", folder / "theirs.json"
    theirs.write_text(_as_ai_dnd(story))
    runs, is_target = (3, True) if turns == 10_000 else (1, False)

    def time(figure, target, action, *arguments):
        times = []
        for _ in range(runs):
            times.append(seconds(action, *arguments))
            erase(Story.objects.filter(pk__gt=story.pk))
        each = f"{median(times):.2f} s, {median(times) / turns * 1e6:.0f} µs a turn"
        show(figure, each, f"under {target} s" if is_target else "")

    def download():
        return neighbour.http.get(f"../{story.pk}/export/?format=bundle").raise_for_status()

    time("Export a bundle, HTTP", 0.6, download)
    time("Export a bundle, command line", 0.6, _command, "export", story.pk, "-o", ours)
    for name, path in (("a bundle", ours), ("AI-DnD", theirs)):
        time(f"Import {name}, HTTP", 1.7, _upload, neighbour, path)
        time(f"Import {name}, command line", 1.7, _command, "import", path)
    tiny = ("export", neighbour.story.pk, "-o", folder / "tiny.zip")
    show("Starting a command, as part of those", f"{seconds(_command, *tiny):.2f} s")
    sizes = (f"{path.stat().st_size / 1e6:.1f} MB" for path in (ours, theirs))
    show("Size of the bundle; of the AI-DnD file", "; ".join(sizes))
    with _playing(neighbour) as waits:
        copy = _upload(neighbour, ours)
        _command("import", theirs)
    show("Another story's turns meanwhile", f"{len(waits)}, the slowest {max(waits):.2f} s")
    _play(neighbour.url, copy)
    erase(Story.objects.filter(pk__gte=story.pk))


def _forks(neighbour, folder):
    heading(f"Bundles, {FORKS:,} nested forks")
    path = folder / "forks.zip"
    _command("export", voyage(FORKS + 1, forks=FORKS).pk, "-o", path)
    show("Import a bundle, HTTP", f"{seconds(_upload, neighbour, path):.2f} s")
    copy = Story.objects.latest("pk")
    assert copy.branches.count() == FORKS + 1
    _play(neighbour.url, copy)


def _play(url, story):
    with Device(url, story, patience=600) as device:
        show("The imported story's first turn", f"{seconds(_turn, device):.2f} s")


def _turn(device):
    device.play("I look about me.")
    assert "I look about me." in device.transcript[-2], device.ending


@contextmanager
def _playing(device):
    """Times one turn after another. One that fails stops the benchmark."""
    waits, failures, done = [], [], threading.Event()

    def play():
        try:
            while not done.wait(0.1):
                waits.append(seconds(_turn, device))
        except Exception as error:
            failures.append(error)

    player = threading.Thread(target=play)
    player.start()
    try:
        yield waits
    finally:
        done.set()
        player.join()
    assert not failures, failures


def _command(*arguments):
    finished = cli.run(settings.HOME, *arguments, timeout=600)
    assert finished.returncode == 0, finished.stderr


def _upload(device, path):
    with path.open("rb") as file:
        response = device.http.post(f"{device.url}/import/", files={"files": file})
    found = re.search(r'href="/stories/(\d+)/"', response.text)
    assert found, response.text
    return Story.objects.get(pk=found[1])


def _as_ai_dnd(story):
    kinds = {"opening": "start", "do": "do", "narration": "ai"}
    actions = [
        {
            "branch": 0,
            "depth": depth,
            "live": True,
            "type": kinds[passage.kind],
            "text": f"> You {passage.text}" if passage.kind == "do" else passage.text,
            "createdAt": f"{passage.created_at:%Y-%m-%dT%H:%M:%S.%f}",
            "stateAfter": {},
            "worldStateAfter": {},
        }
        for depth, passage in enumerate(load_story(story.pk).transcript())
    ]
    adventure = {
        "format": "ai-dnd-adventure-v2",
        "title": story.title,
        "branches": [{"parent": None, "forkDepth": None}],
        "headBranch": 0,
        "actions": actions,
    }
    return json.dumps(adventure, indent=2)


if __name__ == "__main__":
    print(machine())
    run([int(turns) for turns in sys.argv[1:]] or SIZES)
