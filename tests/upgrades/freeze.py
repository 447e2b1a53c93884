"""Freeze a small data folder, and what it exports, for every later version to open.

    uv run python -m tests.upgrades.freeze

It replaces the folder that is named after this version. Never run it for a released one.
"""

import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection

from bundles import bundle, document
from memory.recall.models import Piece
from storyteller import home
from storyteller.household.models import HouseholdNarrator
from storyteller.household.owner import owner
from tests.bundles.helpers import HEALTH, bring, full_story, picture
from tests.device import Device
from tests.factories import Player
from tests.server import Server, run
from tests.standin import StandIn

PASSWORD = "only for this test"
NOWHERE = "http://127.0.0.1:0"  # The stand-in's port may be anyone's by the time of a test.
SCENARIO = document.Scenario(
    title="The Ferry",
    tags=["river"],
    openings=["${Your name} waits.", "${Your name} rows."],
    premise="A river in flood.",
    lore=[document.Card("Coin", "The ferryman is owed it.", ["coin"])],
    trackers=(HEALTH,),
    picture=picture(),
    language="en",
    cast=[document.Sitter("The widow", "Veiled.")],
)


def storyteller(folder, *arguments):
    finished = run(folder, *arguments)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def narrate_with(standin, folder):
    models = ("--model", standin.model, "--embedding", standin.embedder)
    storyteller(folder, "narrator", "--url", standin.url, "--embedding-url", standin.url, *models)


def freeze(target):
    home.migrate(settings.HOME)
    ada, sam = owner(), User(username="Sam")
    ada.username = "Ada"
    for member in (ada, sam):
        member.set_password(PASSWORD)
        member.save()
    story = full_story()
    story.shares.create(member=sam, may_play=True)
    story.characters.create(member=sam, name="Bram", description="A smuggler.")
    bring(bundle.write(SCENARIO)).target.shares.create(member=sam)

    with StandIn() as standin:
        narrate_with(standin, settings.HOME)
        with Server(settings.HOME) as server:
            for member, move in ((ada, "I wave to Mara."), (sam, "When is the spring tide?")):
                with Device(server.url, story, member) as device:
                    device.play(move)
                    device.rested()
        prompt = [message["content"] for message in standin.narrations[-1]["messages"]]
    assert Piece.objects.exclude(vector=None).exists()
    HouseholdNarrator.objects.update(url=NOWHERE, embedding_url=NOWHERE)
    player = Player(story)
    narration = player.now.head.passage_id
    player.undo()
    expected = {"transcript": player.transcript, "narration": narration, "prompt": prompt}
    connection.close()

    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    storyteller(settings.HOME, "backup", target / "backup.zip")
    storyteller(settings.HOME, "export", 1, "-o", target / "story.zip")
    storyteller(settings.HOME, "export", 1, "--scenario", "-o", target / "scenario.zip")
    (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    print(f"Wrote {target}")


if __name__ == "__main__":
    freeze(Path(__file__).with_name(version("storyteller")))
