"""What each version left behind still opens. `freeze.py` makes the folders beside this file."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
from django.conf import settings

from bundles.exporting import export_scenario, export_story
from stories.models import Story
from tests.bundles.helpers import bring, unzipped
from tests.device import Device, text_of
from tests.server import Server, run
from tests.upgrades.freeze import PASSWORD, narrate_with, storyteller
from tests.upkeep.helpers import sql

FROZEN = sorted(backup.parent for backup in Path(__file__).parent.glob("*/backup.zip"))
DRIFTED = """The schema has drifted from that of {version}, with no migration: {names}.
If {version} has been released, add a migration and leave its own as they were.
If not, freeze it again: uv run python -m tests.upgrades.freeze"""


@pytest.fixture(scope="module", params=FROZEN, ids=lambda folder: folder.name)
def frozen(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(frozen, tmp_path_factory):
    old, new = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new")
    storyteller(old, "restore", frozen / "backup.zip")
    for folder in (old, new):
        storyteller(folder, "narrator")  # Each command but `restore` upgrades the folder first.
    require_the_same_schema(old, new, frozen.name)
    return old


@pytest.fixture
def folder(upgraded, tmp_path):
    return shutil.copytree(upgraded, tmp_path / "home")


def require_the_same_schema(old, new, version):
    before, after = (set(sql(each, "SELECT name, sql FROM sqlite_master")) for each in (old, new))
    if names := sorted({name for name, _ in before ^ after}):
        pytest.fail(DRIFTED.format(version=version, names=", ".join(names)), pytrace=False)


def assert_holds(exported, frozen):
    """A later version may add fields and a new manifest, but must lose and change nothing."""
    then, now = unzipped(frozen.read_bytes()), unzipped(exported)
    del then["storyteller.json"]
    for name, data in then.items():
        if name.endswith(".json"):
            assert _cut_to(json.loads(now[name]), json.loads(data)) == json.loads(data)
        else:
            assert now[name] == data


def _cut_to(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: _cut_to(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(_cut_to, now, then, strict=False))
    return now


def sign_in(url, name):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        http.get("/sign-in/")
        token = {"X-CSRFToken": http.cookies[settings.CSRF_COOKIE_NAME]}
        http.post("/sign-in/", data={"name": name, "password": PASSWORD}, headers=token)
        return http.cookies[settings.SESSION_COOKIE_NAME]


def test_something_is_frozen_and_it_has_a_bit_of_everything():
    parts = unzipped((FROZEN[0] / "story.zip").read_bytes())
    story = json.loads(parts["story.json"])

    assert story.keys() >= {"language", "characters", "pictures", "cast", "save_points", "lore"}
    assert story.keys() >= {"summaries", "memories", "documents", "world", "direction"}
    assert len(story["branches"]) > 1 and any("earlier" in each for each in story["passages"])
    assert any(name.startswith("pictures/") for name in parts)


def test_every_change_to_a_model_has_a_migration(folder):
    finished = run(folder, "makemigrations", "--check", "--dry-run")

    assert finished.returncode == 0, f"The models have no migration for:\n{finished.stdout}"


def test_a_schema_that_has_drifted_is_named(folder, upgraded):
    sql(folder, "ALTER TABLE stories_story ADD COLUMN mood text")

    with pytest.raises(pytest.fail.Exception, match=r"no migration: stories_story\."):
        require_the_same_schema(upgraded, folder, "0")


def test_an_upgraded_folder_exports_what_it_did(frozen, folder, tmp_path):
    for name, options in (("story.zip", ()), ("scenario.zip", ("--scenario",))):
        storyteller(folder, "export", 1, *options, "-o", tmp_path / name)

        assert_holds((tmp_path / name).read_bytes(), frozen / name)


def test_an_upgraded_folder_is_sound_and_plays_on(frozen, folder, standin):
    expected = json.loads((frozen / "expected.json").read_text())
    narrate_with(standin, folder)
    storyteller(folder, "doctor")

    with (
        Server(folder) as server,
        Device(server.url, Story(pk=1), session=sign_in(server.url, "Sam")) as device,
    ):
        assert device.transcript == expected["transcript"]
        recorded = device.look(f"passages/{expected['narration']}/prompt/").css("[data-role]")
        assert [message.text() for message in recorded] == expected["prompt"]
        device.do("redo")
        standin.say("The boat comes in.")
        device.play("I light a flare.")

        assert device.transcript[-2:] == ["I light a flare.", "The boat comes in."]
    prompt = text_of(standin.narrations[-1])
    assert all(told in prompt for told in ("Bram: I light", "spring tide?", "keeper is deaf"))
    storyteller(folder, "doctor")


@pytest.mark.django_db
def test_frozen_bundles_still_import_whole(frozen):
    story, scenario = frozen / "story.zip", frozen / "scenario.zip"

    assert_holds(export_story(bring(story.read_bytes()).target, "bundle").data, story)
    assert_holds(export_scenario(bring(scenario.read_bytes()).target).data, scenario)
