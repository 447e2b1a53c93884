"""Search in a long story, and the library with very many stories."""

from itertools import islice
from statistics import median
from urllib.parse import urlencode

from django.db import transaction

from stories.erasing import erase
from stories.models import Story
from storyteller.search import index
from tests import prose
from tests.benchmarks.own_time import stored
from tests.benchmarks.stage import Wire, heading, seconds, show, stage, voyage
from tests.device import Device
from tests.factories import Player, build_story

TIMED = 20
PATIENCE = 3  # Seconds, for each figure.
TARGET_TURNS = 10_000
TURNS_EACH = 50
# The kind of search, its words, and whether they are there.
WORDS = (
    ("A rare word", "ambergris", True),
    ("A common word", "whale", True),
    ("The commonest word", "the", True),
    ("An absent word", "zeppelin", False),
)
PHRASES = (
    ("A phrase", '"white whale"', True),
    ("An absent phrase of the commonest words", '"the of and"', False),
)


def run(sizes=(TARGET_TURNS, 100_000), stories=1000):
    with stage() as (server, _):
        # The story that is open is a short one, so that no background work is timed.
        home = voyage(2)
        with Device(server.url, home, patience=3600) as device:
            device.rested()
            wire = Wire(device)
            for turns in sizes:
                _long_story(wire, turns)
                erase(Story.objects.exclude(pk=home.pk))
                index.catch_up()
            _library(wire, stories)


def _long_story(wire, turns):
    heading(f"Search at {turns:,} turns and 500 forks, medians of {TIMED}")
    story = voyage(turns, forks=min(500, turns - 1))
    path = f"{story.get_absolute_url()}search/results/"
    show("The first search, which indexes it all", f"{seconds(wire.get, path + '?q=a'):.2f} s")
    report = _reporter(wire)
    target = "at most 12× (about 11 ms)" if turns == TARGET_TURNS else ""
    for kind, words, is_there in WORDS:
        report(kind, path, is_there, target, q=words)
    for kind, words, is_there in PHRASES:
        report(kind, path, is_there, q=words)
    report("A common word, on every storyline", path, True, target, q="whale", everywhere="on")
    report("A common word, in the whole library", "/search/", True, q="whale")

    player, times = Player(story), []
    for reply in islice(prose.replies(2), TIMED):
        player.send("I look about.", reply=reply)
        times.append(seconds(wire.get, path + "?q=whale"))
    show("A common word, straight after a turn", f"{median(times) * 1000:.1f} ms")


def _library(wire, count):
    heading(f"A library of {count:,} stories of {TURNS_EACH} turns, medians of {TIMED}")
    replies, moves = prose.replies(3), prose.moves(3)
    before = stored()
    with transaction.atomic():
        for sentence in prose.sentences()[:count]:
            told = list(islice(replies, TURNS_EACH))
            asked = list(islice(moves, TURNS_EACH))
            build_story(TURNS_EACH, prose=told, inputs=asked, title=sentence[:40])
    show(
        "Stored for each turn, with its index", f"{(stored() - before) / count / TURNS_EACH:.0f} B"
    )
    report = _reporter(wire)
    report("The library", "/", False)
    report("Its last page, by title", "/", False, order="title", page=count)
    report("Filtered by a word of the title", "/", False, q="the")
    for kind, words, is_there in WORDS + PHRASES:
        report(kind, "/search/", is_there, q=words)


def _times(wire, address):
    """A slow one is not worth twenty goes."""
    spent = 0
    while spent < PATIENCE:
        yield (taken := seconds(wire.get, address))
        spent += taken


def _reporter(wire):
    empty = wire.empty_view()
    show("An empty view", f"{empty * 1000:.1f} ms")

    def report(figure, path, has_results, target="", **asked):
        address = f"{path}?{urlencode(asked)}"
        assert ("<mark>" in wire.get(address)) == has_results, figure
        taken = median(islice(_times(wire, address), TIMED))
        show(figure, f"{taken * 1000:.1f} ms, {taken / empty:.1f}×", target)

    return report
