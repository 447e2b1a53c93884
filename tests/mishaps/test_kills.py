"""`kill -9` at seeded moments. For a longer run, set STORYTELLER_KILLS to 200 and pass -s."""

import os
import sqlite3
from contextlib import closing
from itertools import cycle, islice

import pytest
from django.db import connection

from stories import disk
from stories.models import Passage
from storyteller import home
from storyteller.upkeep import archive, automatic
from storyteller.upkeep.backup import back_up
from tests.bundles.helpers import bring
from tests.mishaps.kills import ACTIVITIES, Household

KILLS = int(os.environ.get("STORYTELLER_KILLS", len(ACTIVITIES)))


@pytest.fixture
def household(folder, narrator, standin, tmp_path):
    narrator.embedding_kind, narrator.embedding_url = "ollama", standin.url
    narrator.embedding_model = standin.embedder
    narrator.save()
    with Household(folder, standin, tmp_path, seed=KILLS) as household:
        yield household


def test_nothing_acknowledged_is_lost_whenever_the_kill_comes(household):
    for number, activity in enumerate(islice(cycle(ACTIVITIES), KILLS), 1):
        household.kill_during(activity)
        household.recover()
        assert not household.losses(), (number, activity)
        household.carry_on()
        print(number, activity, dict(household.counts[activity]), flush=True)

    assert any(counts["inside"] for counts in household.counts.values())
    assert "Traceback" not in household.server.log


def test_the_checks_notice_each_kind_of_loss(household, folder):
    assert not household.losses()
    with closing(sqlite3.connect(":memory:")) as earlier:
        connection.connection.backup(earlier)
        household.narration()()
        household.server.kill()
        earlier.backup(connection.connection)  # As if the turn had never reached the disk.
    assert household.losses() == [f"Lost: {text}" for text in household.promised[-2:]]

    bring(next(iter(household.files)).read_bytes()).target.cards.all().delete()
    whole = back_up(folder)
    whole.write_bytes(whole.read_bytes()[:-100])
    for name in "ab":
        (scratch := folder / home.BACKUPS / f"{archive.SCRATCH}{name}").mkdir()
        (scratch / "draft").write_text("PK")
    Passage.objects.filter(text=household.promised[0]).update(text="Cut", depth=9)

    kinds = {loss.partition(":")[0] for loss in household.losses()}
    assert kinds == {
        *("Lost", "Never said", "Half an import", "Half a backup", "Scratch piles up", "Doctor")
    }


def test_what_a_kill_left_is_cleared_but_not_what_is_being_written(folder):
    (pictures := folder / home.MEDIA / "pictures").mkdir(parents=True)
    left, being_written = (pictures / f"{disk.DRAFT}{name}" for name in "ab")
    left.touch()
    being_written.touch()
    os.utime(left, (0, 0))
    (killed := folder / f"{archive.SCRATCH}a").mkdir()
    (killed / "draft").touch()

    with archive.scratch(back_up(folder).parent, 0) as under_way:
        (under_way / "draft").touch()
        automatic.daily(folder)
        assert under_way.exists() and being_written.exists()

    assert not left.exists() and not killed.exists()
