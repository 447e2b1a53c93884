"""Households of several shapes, each with a story that has all that a played one has.

Each is built once, in a data folder of its own, and whoever uses it gets a copy. To keep them from
one run to the next, name a folder in STORYTELLER_SHAPES.
"""

import atexit
import json
import os
import random
import re
import shutil
import sqlite3
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

import msgspec
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone
from msgspec.structs import replace

from bundles import document
from bundles.storing import store_story
from memory import chores
from memory.recall import vectors
from memory.recall.embedding import space_number
from memory.recall.models import Piece
from memory.recall.pieces import WORDS_SQL
from memory.recall.shelves import restock
from memory.summaries import stretches
from memory.summaries.chores import GROUP
from memory.world import events
from stories.history.change import current
from stories.models import Head
from stories.pictures import cleaning, files
from storyteller import home
from storyteller.engines import embedder_for
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import narrator_for
from storyteller.household.owner import owner
from storyteller.narration.lifetime import RESUME_AGE
from storyteller.search import index
from storyteller.upkeep import archive, automatic
from tests import prose
from tests.benchmarks.stage import LORE, SET_UP, choose_standin
from tests.bundles.helpers import HEALTH, picture
from tests.factories import build_story, story_document
from tests.server import nobody_home
from tests.standin.script import embedding

BASE, LONG = "100 turns", "10,000 turns"
SHAPES = {
    BASE: {},
    LONG: {"turns": 10_000},
    "100,000 turns": {"turns": 100_000},
    "5,000 forks": {"turns": 5_100, "forks": 5_000},
    "12,000 takes": {"takes": 12_000},
    "5,000 cards": {"cards": 5_000},
    "1,000 stories": {"stories": 1_000},
}
# Enough to fill a page of each list, so that the base has as much to draw as the others.
PAGEFUL = 25
TURNS_EACH = 20  # Of the other stories.
TURNS_A_PICTURE, PICTURE_FILES = 4, 20


def build(*names):
    """Those that are not there yet, two at a time, and each in a process with a new data folder."""
    due = [name for name in names if not _folder(name).exists()]
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as builders:
        list(builders.map(_build, due, map(_folder, due)))


@contextmanager
def copy_of(name, standin):
    """A data folder narrated by the stand-in, and the ids of some things in its story."""
    build(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(_folder(name), Path(scratch, "home"))
        with closing(sqlite3.connect(folder / home.DATABASE)) as database, database:
            table = HouseholdNarrator._meta.db_table
            database.execute(f"UPDATE {table} SET url = ?, embedding_url = ?", [standin.url] * 2)
        _put_off_the_daily_backup(folder)
        yield folder, json.loads((folder / "ids.json").read_text())


def _put_off_the_daily_backup(folder):
    """It would begin a minute after the server does, in the middle of the timings."""
    (folder / home.BACKUPS).mkdir(mode=0o700, exist_ok=True)
    manifest = archive.Manifest(archive.VERSION, "daily", timezone.now(), [], [])
    with ZipFile(folder / home.BACKUPS / "daily-0.zip", "w") as empty:
        empty.writestr(archive.MANIFEST, msgspec.json.encode(manifest))
    assert not automatic.is_due(folder)


@cache
def _store():
    if kept := os.environ.get("STORYTELLER_SHAPES"):
        return Path(kept)
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="storyteller-shapes-"))
    return Path(folder)


def _folder(name):
    return _store() / re.sub(r"\W", "", name)


def _build(name, folder):
    choose_standin(nobody_home())
    story = _household(**SHAPES[name])
    (settings.HOME / "ids.json").write_text(json.dumps(_ids(story)))
    connection.close()
    shutil.move(settings.HOME, folder)


def _household(turns=100, forks=PAGEFUL, takes=2, cards=2 * PAGEFUL, stories=2 * PAGEFUL):
    replies, moves = prose.replies(3), prose.moves(3)
    with transaction.atomic():
        for sentence in prose.sentences()[: stories - 1]:
            told, asked = (list(islice(each, TURNS_EACH)) for each in (replies, moves))
            build_story(TURNS_EACH, prose=told, inputs=asked, title=sentence[:40])
    # As if played long ago, or their background work would run in the middle of the timings.
    Head.objects.update(version=1, played_at=timezone.now() - 2 * RESUME_AGE)

    tree = story_document(turns, prose.replies(1), prose.moves(1), forks, takes)
    line = _line(tree)
    tellings = [passage.id for passage in line if passage.kind in stretches.TELLINGS]
    drawn = (cleaning.clean(picture((768, 512 + n))) for n in range(PICTURE_FILES))
    pictures = {files.digest_of(data): data for data in drawn}
    digests = list(pictures)
    summaries, memories = _remembered(line)
    played = replace(
        tree,
        **SET_UP,
        lore=list(_cards(cards)),
        documents=[document.Document("Cetology", " ".join(prose.sentences()[:200]))],
        summaries=summaries,
        memories=memories,
        world=document.World((HEALTH,), list(_records(tellings))),
        save_points=[document.SavePoint(at, "A calm") for at in tellings[:: turns // PAGEFUL]],
        pictures=[
            document.Picture(digests[number % PICTURE_FILES], passage=at, alt="The sea.")
            for number, at in enumerate(tellings[::-TURNS_A_PICTURE][:1000][::-1])
        ],
        cast=[document.CastMember(name, text) for name, text in LORE.items()],
    )
    sources = {digest: lambda data=data: data for digest, data in pictures.items()}
    story = store_story(played, owner(), sources)
    with transaction.atomic():
        while chores.index(story.pk):
            pass
        _embed(story)
        index.catch_up()
    return story


def _line(tree):
    line = [tree.passages[tree.head]]
    while line[-1].parent != document.ROOT:
        line.append(tree.passages[line[-1].parent])
    return line[::-1]


def _remembered(line):
    """A summary and two memories of each stretch, and a roll-up of each group of stretches."""
    summaries, memories, said = [], [], prose.replies(4)
    facts = (fact for fact in prose.sentences() * 20 if 40 < len(fact) < 160)
    extent = band = turn = made = 0
    first_depth = first_turn = 1
    for depth, passage in enumerate(line[:-1], 1):
        extent += len(passage.text.encode())
        turn += passage.kind != "narration"
        if passage.kind in stretches.TELLINGS and extent // stretches.SIZE > band:
            at = passage.id
            summaries.append(document.Summary(at, next(said)[:300], first_depth, first_turn))
            for fact in islice(facts, 2):
                memories.append(document.Memory(fact, at, first_depth, drawn=fact))
            if (made := made + 1) % GROUP == 0:
                summaries.append(document.Summary(at, next(said), is_rollup=True))
            band, first_depth, first_turn = extent // stretches.SIZE, depth + 1, turn + 1
    return summaries, memories


def _records(tellings):
    """Something happens in one turn of three. The people and things come from a cast of thirty."""
    chance = random.Random(1)
    kinds = (events.Reached, events.Met, events.Left, events.Gained, events.Lost)
    kinds += (events.Established, events.Opened, events.Resolved)
    for number, at in enumerate(tellings):
        happened = [] if number % 3 else [chance.choice(kinds)(chance.choice(_names()[:30]))]
        yield document.Record(at, happened, sound=True)


def _cards(count):
    for name, text in LORE.items():
        yield document.Card(name, text, [name])
    chance, said = random.Random(1), prose.replies(5)
    for _ in range(count - len(LORE)):
        name = " ".join(chance.sample(_names(), 2))
        yield document.Card(name, next(said)[:300], [name, name.split()[0]])


@cache
def _names():
    return list(dict.fromkeys(re.findall(r"[a-z,] ([A-Z][a-z]{4,})", " ".join(prose.sentences()))))


def _embed(story):
    """The stand-in's own vectors, made once for each sentence of the book."""
    space = space_number(embedder_for(narrator_for(story.pk).embedding).name)
    packed = cache(lambda text: vectors.pack(embedding(text)))
    connection.connection.create_function("packed", 1, packed)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE recall_piece AS p SET space = {space}, vector = packed(("
            f"SELECT {WORDS_SQL} FROM (SELECT 1) "
            "LEFT JOIN stories_passage passage ON passage.id = p.passage_id))"
        )
    shelves = Piece.objects.values_list("shelf", flat=True).distinct()
    restock(story.pk, list(shelves), space)
    assert chores.unembedded(story.pk, embedder_for(narrator_for(story.pk).embedding).name) is None


def _ids(story):
    line = current(story.pk).line
    tip, branches = line.at(line.depth), list(story.branches.order_by("pk").values_list("pk"))
    points = list(story.save_points.order_by("pk").values_list("pk", flat=True))
    newest = {
        "card": story.cards,
        "summary": story.summaries,
        "memory": story.memories,
        "picture": story.pictures,
        "cast": story.cast,
    }
    return {name: rows.latest("pk").pk for name, rows in newest.items()} | {
        "story": story.pk,
        "tip": tip.pk,
        "move": tip.parent_id,
        "early": line.at(3).pk,
        "half_way": line.depth // 2,
        "first_storyline": branches[0][0],
        "kept": branches[-2][0],
        "storyline": branches[-1][0],
        "middle_point": points[len(points) // 2],
        "last_point": points[-1],
    }
