import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bundles.exporting import export_story
from memory.recall import indexing, vectors
from memory.recall.models import Piece
from memory.recall.shelves import restock
from memory.world import state
from stories.history import checking
from stories.history.line import Line
from stories.models import Head
from storyteller import home
from storyteller.upkeep.backup import back_up
from storyteller.upkeep.restore import restore
from tests.bundles.helpers import full_story
from tests.factories import build_story, new_story
from tests.server import nobody_home, run
from tests.upkeep.helpers import pictured, spoil, sql

pytestmark = pytest.mark.usefixtures("narrator")

SET = "UPDATE stories_passage SET"
C = "(SELECT id FROM stories_passage WHERE text = 'c')"
DERIVED = (
    "SELECT id, depth, turn, extent, take, continued, last_read FROM stories_passage",
    "SELECT * FROM stories_linestep ORDER BY passage_id",
    "SELECT id, forked_from_id, depth FROM stories_branch",
    "SELECT story_id, passage_id FROM stories_head",
    "SELECT passage_id, memory_id, start, terms FROM recall_piece ORDER BY 1, 2, 3, 4",
    "SELECT * FROM world_snapshot",
)


def doctor(*arguments):
    """Whether all is well, and what it said."""
    said = io.StringIO()
    try:
        call_command("doctor", *arguments, stdout=said)
    except CommandError as error:
        return False, f"{said.getvalue()}{error}"
    return True, said.getvalue()


def reported(words, *arguments):
    is_well, said = doctor(*arguments)
    assert not is_well and words in said, said
    return said


def repaired(words):
    assert "--repair" in reported(words)
    is_well, said = doctor("--repair")
    assert is_well and "Repaired" in said, said
    assert doctor()[0]


@pytest.fixture
def stories(folder):
    stories = [full_story(), build_story(30, forks=3, takes=3)]
    for story in stories:
        while indexing.index(story.pk):
            pass
        Piece.objects.update(space=1, vector=vectors.pack(range(64)))
        restock(story.pk, set(Piece.objects.values_list("shelf", flat=True)))
        state.at(Line.to(story.head.passage), keep=True)
    return stories


def test_a_sound_household_is_well_and_repair_changes_nothing(folder, stories):
    pictured()
    before = [sql(folder, query) for query in DERIVED]
    is_well, said = doctor("--repair")
    assert is_well and "Repaired" not in said, said
    assert [sql(folder, query) for query in DERIVED] == before


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("DELETE FROM stories_linestep WHERE depth = 3", "line index"),
        ("DELETE FROM stories_linestep", "line index"),
        ("UPDATE stories_linestep SET depth = 999 WHERE depth = 3", "line index"),
        ("INSERT INTO stories_linestep (passage_id, story_id, depth) SELECT id, story_id, 99 "
         "FROM stories_passage WHERE text = 'b'", "line index"),
        (f"UPDATE stories_linestep SET passage_id = 1e9 WHERE passage_id = {C}", "missing"),
        (f"{SET} last_read = 0 WHERE text = 'c'", "head is not on the line"),
        (f"{SET} depth = 77 WHERE text = 'c'", "wrong depth"),
        (f"{SET} turn = 77 WHERE text = 'B'", "wrong depth"),
        (f"{SET} extent = 0 WHERE text = 'a'", "wrong depth"),
        (f"{SET} take = take + 5 WHERE parent_id = {C}", "takes are numbered"),
        (f"{SET} continued = NOT continued", "continuation"),
        ("UPDATE stories_branch SET depth = depth + 1", "storylines"),
        ("UPDATE stories_branch SET forked_from_id = NULL", "storylines"),
        ("UPDATE stories_head SET passage_id = (SELECT parent_id FROM stories_passage "
         "WHERE id = passage_id)", "inside a turn"),
        ("INSERT INTO recall_words (recall_words) VALUES ('delete-all')", "does not match"),
        ("INSERT INTO recall_words (rowid, terms) VALUES (5, 'stray')", "does not match"),
        ("UPDATE recall_words_data SET block = x'ffff' WHERE id > 10", "does not match"),
        ("DROP TRIGGER piece_listed", "does not match"),
        ("DROP TABLE recall_words", "does not match"),
        (f"DELETE FROM recall_piece WHERE passage_id = {C}", "search index has gaps"),
        ("DELETE FROM recall_piece WHERE memory_id", "search index has gaps"),
        ("DELETE FROM recall_shelf", "search by meaning"),
        ("UPDATE recall_shelf SET signs = x'00'", "search by meaning"),
        ("UPDATE world_snapshot SET state = x'00'", "world's cache"),
    ],
)  # fmt: skip
def test_what_is_derived_is_reported_and_rebuilt_as_it_was(folder, stories, damage, words):
    def everything():
        exports = [export_story(story, "bundle").data for story in stories]
        return [sql(folder, query) for query in DERIVED], exports[1]

    before = everything()
    sql(folder, damage)

    repaired(words)

    assert everything() == before


def test_a_lost_head_is_put_at_the_tip(folder):
    story = build_story(3)
    Head.objects.all().delete()
    repaired("head is not on the line")
    assert Head.objects.get(pk=story.pk).passage.turn == 3


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (f"{SET} parent_id = id + 1, take = 9, last_read = 0 WHERE text = 'c'", "lost what came"),
        ("DELETE FROM stories_passage WHERE text = 'b'", "belong to something missing"),
        (f"{SET} branch_id = (SELECT max(id) FROM stories_branch) WHERE text = 'c'", "none of its"),
        ("UPDATE stories_savepoint SET story_id = story_id + 1", "save point"),
    ],
)
def test_what_is_not_derived_is_left_alone_and_sent_to_a_backup(folder, stories, damage, words):
    sql(folder, damage)
    before = sql(folder, "SELECT * FROM stories_passage")

    assert "storyteller restore" in reported(words, "--repair")

    assert sql(folder, "SELECT * FROM stories_passage") == before


def test_a_wrong_sqlite_index_is_rebuilt_and_a_damaged_file_is_named(folder, stories, empty):
    restore(empty, back_up(folder))
    sql(empty, "CREATE INDEX wrong ON stories_passage (depth)")
    with connection.Database.connect(empty / home.DATABASE) as raw:
        raw.execute("PRAGMA writable_schema = ON")
        raw.execute(
            "UPDATE sqlite_master SET sql = replace(sql, 'depth', 'turn') WHERE name = 'wrong'"
        )
    raw.close()
    found = run(empty, "doctor")
    assert found.returncode == 1 and "An index is wrong" in found.stdout
    assert run(empty, "doctor", "--repair").returncode == 0

    spoil(empty, "stories_passage")
    found = run(empty, "doctor", "--repair")
    assert found.returncode == 1 and "storyteller restore" in found.stdout
    assert "Traceback" not in found.stderr


def test_a_damaged_or_missing_picture_is_named(folder):
    path = folder / f"files/pictures/{pictured().picture}.webp"
    path.write_bytes(b"Noise.")
    reported("“The Pilot” is damaged")
    path.unlink()
    reported("“The Pilot” is missing")


def test_a_full_disk_is_reported(folder, full_disk):
    full_disk()
    reported("Free some space")


def test_an_open_key_is_reported_and_closed(folder):
    (folder / home.KEY).chmod(0o644)
    reported(f"Other users can open {folder / home.KEY}")
    assert doctor("--repair")[0] and not home.exposed(folder)


def test_a_folder_that_everyone_shares_is_reported_and_left_open(empty):
    empty.chmod(0o1777)
    assert f"Other users can open {empty}." in run(empty, "doctor").stdout
    assert empty.stat().st_mode & 0o777 == 0o777


def test_play_long_after_the_last_backup_is_reported(folder):
    new_story("Dawn.")
    back_up(folder)
    Head.objects.update(played_at=timezone.now() + timedelta(days=4))
    reported("you have played since")


def test_a_narrator_that_cannot_narrate_is_reported(folder, narrator):
    narrator.model = "absent"
    narrator.save()
    reported("absent can't narrate")
    narrator.url = nobody_home()
    narrator.save()
    reported(narrator.url.removeprefix("http://"))
    narrator.delete()
    reported("None is chosen")


def test_it_checks_beside_a_server_but_does_not_repair(folder):
    with home.server_lock(folder):
        assert doctor()[0]
        reported("Stop it first", "--repair")


def test_a_story_takes_the_same_few_queries_however_long_and_forked(folder):
    counts = set()
    for story in (build_story(3), build_story(2000, forks=500, takes=50)):
        with CaptureQueriesContext(connection) as queries:
            assert checking.faults(story.pk) == []
        counts.add(len(queries))
    assert len(counts) == 1
