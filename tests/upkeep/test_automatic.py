import os
import sys
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from storyteller import home
from storyteller.upkeep import archive, automatic, schedule
from storyteller.upkeep.backup import back_up
from storyteller.upkeep.restore import restore
from tests.device import until
from tests.factories import Player, new_story
from tests.server import Server, run
from tests.upkeep.helpers import sql

HURRIED = (
    sys.executable,
    "-c",
    "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'storyteller.settings';"
    "django.setup(); from storyteller.upkeep import schedule; schedule.FIRST_SECONDS = 0;"
    "from storyteller.cli import main; main()",
)


@pytest.fixture
def wait(monkeypatch):
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[-1])
    return lambda **time: now.append(now[-1] + timedelta(**time))


@pytest.fixture
def copy(folder, empty):
    new_story("Dawn.")
    restore(empty, back_up(folder))
    return empty


def look(folder, stopping=None):
    schedule.back_up_if_due(folder, stopping or threading.Event())
    return len(automatic.listed(folder, "daily"))


def test_a_server_that_starts_with_a_backup_due_makes_it(copy):
    with Server(copy, command=HURRIED) as server:
        until(lambda: automatic.listed(copy, "daily"))
        assert server.stop() == 0
    assert "ERROR" not in server.log


def test_there_is_one_a_day_whatever_the_clock_does_and_none_of_nothing(folder, wait):
    assert look(folder) == 0
    new_story("Dawn.")
    assert look(folder) == 1
    wait(hours=10)
    assert look(folder) == 1
    wait(days=400)
    assert look(folder) == 2
    wait(days=-398)
    look(folder)
    assert len(list((folder / home.BACKUPS).iterdir())) == 3


def test_rotation_keeps_days_then_weeks_and_all_that_a_player_made(folder, wait):
    backups = back_up(folder).parent
    back_up(folder, backups / "daily-2020-01-01-000000.zip")
    back_up(folder, reason="daily").rename(backups / "christmas.zip")
    (backups / "daily-notes.zip").write_text("Mine.")
    own = set(backups.iterdir())
    (abandoned := backups / f"{archive.SCRATCH}x").mkdir()
    os.utime(abandoned, (0, 0))

    for _ in range(45):
        wait(days=1)
        automatic.daily(folder)

    kept = automatic.listed(folder, "daily")
    ages = [(timezone.now() - each.made_at).days for each in kept.values()]
    assert ages[:8] == list(range(8)) and len(ages) == 11 and ages[-1] > 21
    assert set(backups.iterdir()) == own | set(kept)


@pytest.mark.parametrize("ending", ["the turn lands", "the server stops", "it waits too long"])
def test_the_daily_backup_gives_way_to_a_turn(folder, monkeypatch, caplog, ending):
    player, waits = Player(), []
    player.send("I wait.")
    monkeypatch.setattr(schedule, "MOST_WAITS", 5)

    class Watching(threading.Event):
        def wait(self, timeout):
            waits.append(automatic.listed(folder))
            if len(waits) == 3 and ending == "the turn lands":
                player.accept("Time passes.")
            if len(waits) == 3 and ending == "the server stops":
                self.set()

    look(folder, Watching())

    assert waits == [{}] * (5 if ending == "it waits too long" else 3)
    assert len(list((folder / home.BACKUPS).iterdir())) == (ending != "the server stops")
    assert not caplog.records


def test_a_daily_backup_that_fails_says_why_and_removes_none(folder, wait, full_disk, caplog):
    new_story("Dawn.")
    look(folder)
    wait(days=1)
    full_disk()

    assert look(folder) == 1 and "too full" in caplog.text


def test_an_upgrade_waits_for_a_backup_of_how_things_were(copy):
    sql(copy, "DROP TABLE django_session")
    sql(copy, "DELETE FROM django_migrations WHERE app = 'sessions'")
    (copy / home.BACKUPS).write_text("In the way.")
    assert "need a backup before an upgrade" in run(copy, "narrator").stderr
    (copy / home.BACKUPS).unlink()

    run(copy, "narrator").check_returncode()

    (before,) = automatic.listed(copy, "before-upgrade").values()
    assert "sessions.0001_initial" not in before.migrations
    assert sql(copy, "SELECT count(*) FROM django_session") == [(0,)]


def test_an_upgrade_that_keeps_failing_pushes_out_no_earlier_version(copy):
    for _ in range(4):
        sql(
            copy, "DELETE FROM django_migrations WHERE id = (SELECT max(id) FROM django_migrations)"
        )
        for _ in range(4):
            automatic.before_upgrade(copy)

    sizes = [len(each.migrations) for each in automatic.listed(copy).values()]
    assert sizes == [sizes[0], sizes[0] + 1, sizes[0] + 2]
