import os
import re

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from stories.models import Story
from tests.bundles.helpers import full_story
from tests.device import text_of
from tests.factories import build_story, new_story
from tests.server import run


def test_a_story_moves_to_a_new_data_folder_past_files_that_fail(db, tmp_path):
    good, bad, back = tmp_path / "good.zip", tmp_path / "bad.zip", tmp_path / "back.zip"
    call_command("export", full_story().pk, output=good)
    bad.write_bytes(good.read_bytes()[:200])

    imported = run(tmp_path / "home", "import", tmp_path / "absent.json", bad, good)

    assert imported.returncode == 1 and "The Lighthouse /stories/1/" in imported.stdout
    assert "absent.json: No such file" in imported.stderr and "bad.zip: " in imported.stderr
    assert run(tmp_path / "home", "export", 1, "-o", back).returncode == 0
    assert back.read_bytes() == good.read_bytes()


def test_a_story_imported_beside_a_running_server_is_played_and_recalled_at_once(
    open_story, standin, tmp_path
):
    filler = [f"Waves break on the rock, and gull number {n} flies over. " * 6 for n in range(120)]
    prose = ["Dawn.", "The brass astrolabe is hidden inside the cuckoo clock.", *filler]
    call_command("export", build_story(120, prose=prose).pk, output=tmp_path / "long.zip")

    imported = run(settings.HOME, "import", tmp_path / "long.zip")

    assert imported.returncode == 0, imported.stderr
    story = Story.objects.get(pk=re.search(r"/stories/(\d+)/", imported.stdout)[1])
    open_story(story).play("I look for the brass astrolabe.")
    (prompt, *_) = (text_of(chat) for chat in standin.chats if "I look for" in text_of(chat))
    assert "cuckoo clock" in prompt and "gull number 5 " not in prompt


def test_an_export_that_fails_leaves_the_old_file_whole(db, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    old = tmp_path / "story.txt"
    old.write_text("As it was.")
    monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(CommandError, match="No space left"):
        call_command("export", new_story("Dawn.").pk, format="text", output=old)

    assert old.read_text() == "As it was." and list(tmp_path.iterdir()) == [old]


def test_export_replaces_only_a_file_that_it_is_given(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    story = new_story("Dawn.")
    call_command("export", story.pk, format="text")
    assert "Dawn." in (tmp_path / "The Lighthouse.txt").read_text()
    with pytest.raises(CommandError, match="already here"):
        call_command("export", story.pk, format="text")
    with pytest.raises(CommandError, match="no story"):
        call_command("export", story.pk + 1)
