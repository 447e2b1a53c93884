import errno
import json
import os
import random
import sqlite3
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_LZMA

import pytest

from bundles.exporting import export_scenario, export_story
from stories.models import Story
from stories.pictures import files as pictures
from stories.pictures import holders
from storyteller import home
from storyteller.upkeep import Trouble, archive
from storyteller.upkeep.backup import back_up
from storyteller.upkeep.restore import restore
from tests.bundles.helpers import full_story, unzipped, zipped
from tests.device import until
from tests.factories import Player, build_story, new_story
from tests.server import run
from tests.upkeep.helpers import contents, pictured, spoil, sql


@pytest.fixture
def made(folder, tmp_path):
    new_story("The lamp is lit.")
    pictured()
    return back_up(folder, tmp_path / "made.zip")


def test_back_up_during_play_restore_into_an_empty_folder_and_every_export_is_the_same(
    folder, open_story, tmp_path
):
    stories, scenario = [full_story(), build_story(200, forks=20, takes=3)], pictured()
    device, done, turns = open_story(new_story("Dawn.")), threading.Event(), []

    def play():
        while not done.is_set():
            device.play(f"I take step {len(turns)}.")
            turns.append(1)

    with ThreadPoolExecutor() as pool:
        playing = pool.submit(play)
        try:
            before = until(lambda: len(turns))
            backed_up = run(folder, "backup", tmp_path / "all.zip")
            assert len(turns) > before
        finally:
            done.set()
        playing.result()
    assert backed_up.returncode == 0, backed_up.stderr
    new = tmp_path / "new"
    restored = run(new, "restore", tmp_path / "all.zip")
    assert restored.returncode == 0 and "What was there" not in restored.stdout

    def exported(*arguments):
        run(new, "export", *arguments, "-o", tmp_path / "out").check_returncode()
        return (tmp_path / "out").read_bytes()

    for story in stories:
        assert exported(story.pk) == export_story(story, "bundle").data
    assert exported(scenario.pk, "--scenario") == export_scenario(scenario).data
    so_far = exported(device.story.pk, "--format", "text")
    assert b"I take step 0." in so_far
    assert export_story(device.story, "text").data.startswith(so_far.rstrip())
    assert (new / home.KEY).read_text() == (folder / home.KEY).read_text()
    checked = run(new, "doctor")
    assert checked.returncode == 0, checked.stdout


def test_a_backup_is_one_moment_whatever_is_written_and_deleted_meanwhile(folder, empty):
    player, scenario = Player(build_story(600, prose=["Fog. " * 1000])), pictured()
    as_it_was, pauses = export_story(player.story, "bundle").data, []

    def meddle():
        pauses.append(1)
        if len(pauses) > 2:  # The key and the picture come before the moment.
            player.play("a")
            player.story.owner.scenarios.all().delete()
            holders.release(scenario.picture)

    restore(empty, back_up(folder, pause=meddle))

    assert len(pauses) > 5 and pictures.read(scenario.picture) is None
    assert (empty / f"files/pictures/{scenario.picture}.webp").exists()
    run(empty, "export", player.story.pk, "-o", empty / "out").check_returncode()
    assert (empty / "out").read_bytes() == as_it_was


def test_a_backup_is_private_leaves_models_out_and_never_replaces_a_file(folder, made, empty):
    restore(empty, made)
    (empty / "models").mkdir()
    (empty / "models/small.gguf").write_text("Weights.")
    back_up(empty)

    again = back_up(empty)

    names = {name.split("/")[0] for name in unzipped(again.read_bytes())}
    assert names == {home.DATABASE, home.KEY, home.MEDIA, archive.MANIFEST}
    assert len(list(again.parent.iterdir())) == 2
    assert again.stat().st_mode & 0o077 == 0 and not home.exposed(empty)
    with pytest.raises(Trouble, match="already there"):
        back_up(folder, again)


def test_memory_does_not_grow_with_the_database(made, empty):
    restore(empty, made)
    sql(empty, "CREATE TABLE ballast AS SELECT zeroblob(40000000)")
    tracemalloc.start()
    try:
        restore(empty, back_up(empty))
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


def test_a_full_disk_is_named_and_nothing_is_left(folder, made, empty, full_disk, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(empty)
    monkeypatch.setattr(os, "fsync", full)
    for words in ("No space left", r"too full: this needs .* it has 1\.0"):
        with pytest.raises(Trouble, match=words):
            back_up(folder, empty)
        with pytest.raises(Trouble, match=words):
            restore(empty, made)
        assert contents(empty) == before
        full_disk()


def test_a_damaged_database_is_not_backed_up_but_can_be_restored_over(made, empty):
    restore(empty, made)
    spoil(empty, "stories_passage")
    with pytest.raises(Trouble, match="storyteller doctor"):
        back_up(empty)
    assert not list((empty / home.BACKUPS).iterdir())
    (empty / home.DATABASE).write_text("Not a database at all. " * 100)

    _, aside = restore(empty, made)

    assert (aside / home.DATABASE).read_text().startswith("Not a database")
    assert sql(empty, "SELECT title FROM stories_story") == [(Story.objects.get().title,)]


def test_restore_moves_aside_what_was_there_or_puts_it_all_back(made, empty, monkeypatch):
    restore(empty, made)
    sql(empty, "UPDATE stories_story SET title = 'Since then'")
    before, rename = contents(empty), Path.rename

    def fail_at_the_end(source, target):
        if source.name == home.DATABASE and source.parent.name.startswith(archive.SCRATCH):
            raise OSError(errno.EIO, "Input/output error")
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(Trouble, match="Input/output"):
        patch.setattr(Path, "rename", fail_at_the_end)
        restore(empty, made)
    assert contents(empty) == before

    _, aside = restore(empty, made)

    assert contents(aside) == before
    assert sql(empty, "SELECT title FROM stories_story") == [("The Lighthouse",)]


def test_restore_refuses_while_a_server_or_another_command_runs(made, empty):
    restore(empty, made)
    with home.server_lock(empty):
        refused = run(empty, "restore", made)
    assert refused.returncode == 1 and "Stop it first" in refused.stderr
    other = sqlite3.connect(empty / home.DATABASE)
    other.execute("SELECT * FROM stories_story").fetchall()
    with pytest.raises(Trouble, match="Another program"):
        restore(empty, made)
    other.close()


def resealed(members, version=archive.VERSION):
    manifest = json.loads(members.pop(archive.MANIFEST)) | {"version": version}
    manifest["parts"] = [
        {"name": name, "length": len(data), "sha256": sha256(data).hexdigest()}
        for name, data in members.items()
    ]
    return zipped(members | {archive.MANIFEST: json.dumps(manifest)})


def without(members, name):
    return {key: data for key, data in members.items() if key != name}


@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        (lambda m: zipped(m)[:-500], "damaged"),
        (lambda m: zipped({"story.json": "{}"}), "not a backup"),
        (lambda m: zipped(m, ZIP_LZMA), "packed again"),
        (lambda m: zipped(m | {archive.MANIFEST: "[]"}), "damaged"),
        (lambda m: zipped(m | {home.KEY: m[home.KEY][::-1]}), "checksum"),
        (lambda m: zipped(m | {home.KEY: bytes(10**6)}), "wrong length"),
        (lambda m: zipped(without(m, home.KEY)), "missing"),
        (lambda m: resealed(without(m, home.DATABASE)), "missing"),
        (lambda m: resealed(m | {home.DATABASE: b"Words. " * 99}), "not a database"),
        (lambda m: resealed(m | {home.DATABASE: b""}), "not Storyteller's"),
        (lambda m: resealed(m, archive.VERSION + 1), "newer Storyteller"),
        (lambda m: resealed(m | {"../../out": b"x"}), "no backup holds"),
        (lambda m: resealed(m | {f"files/../{'0' * 64}.webp": b"x"}), "no backup holds"),
    ],
)
def test_a_bad_archive_is_refused_with_the_cause_and_changes_nothing(
    made, empty, tmp_path, spoilt, words
):
    made.write_bytes(spoilt(unzipped(made.read_bytes())))
    before = contents(tmp_path)

    with pytest.raises(Trouble, match=words):
        restore(empty, made)

    assert contents(tmp_path) == before


def test_any_changed_byte_is_refused_or_makes_no_difference(made, empty):
    good, dice, refused = made.read_bytes(), random.Random(7), 0
    restore(empty, made)
    expected = (empty / home.DATABASE).read_bytes()
    for at in [*dice.sample(range(len(good)), 40), *range(len(good) - 340, len(good), 3)]:
        made.write_bytes(good[:at] + bytes([good[at] ^ dice.randrange(1, 256)]) + good[at + 1 :])
        try:
            restore(empty, made)
        except Trouble:
            refused += 1
        assert (empty / home.DATABASE).read_bytes() == expected
    assert refused > 40


def test_what_a_newer_version_wrote_is_neither_restored_nor_opened(made, empty):
    restore(empty, made)
    sql(empty, "INSERT INTO django_migrations VALUES (NULL, 'stories', '0099_later', '2040-01-01')")

    with pytest.raises(Trouble, match="newer Storyteller"):
        restore(empty, back_up(empty))
    assert "newer Storyteller" in run(empty, "export", 1).stderr


def test_a_folder_that_already_existed_is_made_private(empty):
    paths = {empty: 0o755, empty / home.KEY: 0o644, empty / home.DATABASE: 0o666}
    for path, mode in paths.items():
        path.chmod(mode)

    assert "nothing to back up" in run(empty, "backup").stderr

    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o600, 0o600]
