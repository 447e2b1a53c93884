import json
import random
import zipfile

import pytest
from django.db import OperationalError

from bundles import bundle, checking, files, storing
from bundles.document import BadFile, File, Opened
from bundles.exporting import export_story
from bundles.importing import Arrival, import_files
from stories.models import Passage, Story
from storyteller.household.owner import owner
from tests.bundles.helpers import bring, full_story, sealed, unzipped, zipped
from tests.factories import Player

pytestmark = pytest.mark.django_db


@pytest.fixture
def good():
    return export_story(full_story(), "bundle").data


def refusal(data):
    before = Story.objects.count(), Passage.objects.count()
    result = bring(data)
    assert isinstance(result, BadFile)
    assert (Story.objects.count(), Passage.objects.count()) == before
    return str(result)


def edited(data, path, value):
    story = holder = json.loads(unzipped(data)["story.json"])
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return sealed({"story.json": json.dumps(story).encode()})


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (["head"], 99, "head: It is past the end of the story, whose last passage is 13."),
        (["head"], 5, "head: It is off the line: passage 4"),
        (["head"], 2, "head: It rests between an input and its reply."),
        (["passages", 2, "parent"], 3, "passages[2]: Its parent, 3, does not come before it"),
        (["passages", 2, "parent"], 99, "passages[2]: Its parent, 99, is missing."),
        (["passages", 2, "parent"], None, "passages[2]: Only the first passage may be a root."),
        (["passages", 2, "id"], 7, "passages[2]: Its id is 7"),
        (["passages", 4, "last_read"], True, "passages[6]: Another take under passage 3"),
        (["passages", 4, "branch"], 9, "passages[4]: Its branch, 9, is missing."),
        (["passages", 10, "branch"], 0, "passages[10]: It does not follow on"),
        (["passages", 3, "kind"], "song", "'song' - at `$.passages[3].kind`"),
        (["passages"], [], "passages[0]: The first passage must be the root"),
        (["branches"], [{}, {}, {}], "branches[2]: It has no passages."),
        (["branches", 0, "left_at"], None, "branches[0]: A departure mark needs"),
        (["save_points", 0, "passage"], 99, "save_points[0]: Its passage, 99, is missing."),
        (["summaries", 0, "first_depth"], 99, "summaries[0]: It begins after its passage."),
        (["world", "records", 1, "passage"], 5, "world.records[1]: Its passage already has one."),
        (["world", "trackers"], [{"key": "a", "name": "A"}] * 2, "world.trackers[1]: Another"),
        (["narrator", "temperature"], 9, "at `$.narrator.temperature`"),
        (["titel"], "Mine", "unknown field `titel`"),
    ],
)
def test_an_import_checks_the_whole_file_before_it_writes_a_row(good, path, value, said):
    assert said in refusal(edited(good, path, value))


def test_an_edit_is_caught_by_the_checksum(good):
    parts = unzipped(good)
    parts["story.json"] = parts["story.json"].replace(b"anvil", b"ANVIL")
    assert refusal(zipped(parts)).startswith("story.zip: story.json: Its length or checksum")


def test_a_bundle_on_disk_that_has_lost_its_middle_says_so(good, tmp_path):
    (path := tmp_path / "story.zip").write_bytes(good[:100] + good[400:])
    with path.open("rb") as stream:
        (result,) = import_files([Opened(path.name, stream)], owner())
    assert "cut short or damaged" in str(result)


def test_a_cut_or_incomplete_bundle_says_so(good):
    assert "cut short" in refusal(good[: len(good) // 2])
    manifest = unzipped(good)["storyteller.json"]
    assert "story.json: It is missing" in refusal(zipped({"storyteller.json": manifest}))
    assert "one story, or one scenario" in refusal(sealed({"../../story.json": b"{}"}))


def test_a_bundle_from_a_newer_version_is_refused_as_that():
    manifest = {"format": "storyteller-bundle", "version": 2, "parts": "in some new way"}
    said = refusal(zipped({"storyteller.json": json.dumps(manifest)}))
    assert "newer Storyteller" in said and "version 2" in said


def test_a_bundle_that_was_unpacked_and_zipped_again_imports(good):
    again = zipped({f"My story/{name}": data for name, data in unzipped(good).items()})
    assert bring(again).target.title == "The Lighthouse"


@pytest.mark.parametrize(
    ("module", "limit", "value", "said"),
    [
        (bundle, "LARGEST_BUNDLE", 100, "larger than the limit"),
        (files, "LARGEST_UNPACKED", 1000, "story.json: It is larger than the limit"),
        (checking, "MOST_KEYS_IN_ALL", 0, "lore: It has more than 0 keys"),
        (files, "MOST_MEMBERS", 1, "more than 1 files"),
        (files, "MOST_CONTAINERS", 10, "more values than any story needs"),
        (files, "MOST_VALUES", 10, "more values than any story needs"),
    ],
)
def test_limits_are_kept(good, monkeypatch, module, limit, value, said):
    monkeypatch.setattr(module, limit, value)
    assert said in refusal(good)


def test_deep_nesting_and_unbounded_packing_are_refused(good):
    with pytest.raises(BadFile, match="nested too deeply"):
        files.parse_json(b'{"a\\\\":[' * 101 + b"]}" * 101)
    assert files.parse_json(b"[" * 200 + b'"\\"' + b"[" * 500 + b'"' + b"]" * 200)
    assert "unusual way" in refusal(zipped(unzipped(good), zipfile.ZIP_BZIP2))


def test_a_write_that_fails_at_its_end_leaves_nothing(good, monkeypatch):
    def full(*_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(storing, "_direction", full)
    assert "disk is full" in refusal(good)


def test_one_bad_file_does_not_stop_the_rest(good):
    dropped = [File("cut.zip", good[:99]), File("odd.zip", edited(good, ["head"], 99))]
    results = import_files([*dropped, File("good.zip", good)], owner())
    assert [(result.file, type(result)) for result in results] == [
        ("cut.zip", BadFile),
        ("odd.zip", BadFile),
        ("good.zip", Arrival),
    ]


def paths(value, path=()):
    steps = value.items() if isinstance(value, dict) else ()
    for step, inner in enumerate(value) if isinstance(value, list) else steps:
        yield (*path, step)
        yield from paths(inner, (*path, step))


def test_a_mangled_bundle_is_refused_or_gives_a_story_that_plays(good):
    chance, outcomes = random.Random(1), set()
    places = list(paths(json.loads(unzipped(good)["story.json"])))
    odd = [None, 0, 1, 3, -1, 2**70, 1.5, True, "", "\0", "\ud800", "0001-01-01T00:00:00+09:00", []]
    for _ in range(250):
        flipped = bytearray(good)
        flipped[chance.randrange(4, len(good))] = chance.randrange(256)
        for data in (edited(good, chance.choice(places), chance.choice(odd)), bytes(flipped)):
            result = bring(data)
            outcomes.add(type(result))
            if isinstance(result, Arrival):
                player = Player(result.target)
                player.send("on", reply="On.")
                assert player.transcript[-1] == "On."
    assert outcomes == {Arrival, BadFile}
