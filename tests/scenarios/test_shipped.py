from pathlib import Path

import pytest
from django.contrib.auth.models import User

from bundles import scenarios
from bundles.loading import load_story
from stories.models import Scenario, Story
from stories.pictures import files
from storyteller.scenarios import shipped
from tests.bundles.helpers import bring
from tests.factories import Player
from tests.household.family import householder, phone
from tests.scenarios.helpers import editor, select, stored, texts

pytestmark = pytest.mark.django_db


def test_every_file_is_offered_and_nothing_is_stored(client):
    assert {file.stem for file in Path(shipped.__file__).parent.glob("*.toml")} == {*shipped.NAMES}
    covers = [node.attributes["src"] for node in select(client.get("/scenarios/"), "li img")]
    assert [client.get(cover).status_code for cover in covers] == [200] * 6
    assert not Scenario.objects.exists()


@pytest.mark.parametrize("name", shipped.NAMES)
def test_each_begins_in_one_tap_with_its_cover_and_nothing_left_to_fill_in(client, name):
    content = shipped.load(name)

    response = client.post(f"/scenarios/included/{name}/")

    story = Story.objects.get()
    whole = load_story(story.pk)
    assert response.url == story.get_absolute_url()
    assert scenarios.fill_ins(content) and "${" not in repr((whole.passages, whole.lore))
    assert "${" not in story.persona + story.premise
    assert Player(story).transcript[0][:30] == content.openings[0][:30]
    assert len(whole.lore) == 4 and whole.world.trackers == content.trackers
    assert files.size(story.cover) == (800, 1000)
    # About 250 tokens, in every prompt.
    assert len(story.premise + story.persona + story.instructions + story.authors_note) < 1000


def test_an_answer_replaces_the_suggestion_everywhere(client):
    client.post("/scenarios/included/giant/", {"answer0": "Zuzu", "opening": 1})
    story = Story.objects.get()
    assert story.persona.startswith("Zuzu,") and "first, Zuzu?" in Player(story).transcript[0]
    assert "a knitted octopus" in story.persona


def test_one_is_edited_by_making_a_copy(client):
    client.post("/scenarios/included/ice/copy/")
    copy = Scenario.objects.get()
    editor(client, copy).send(premise="Warm.")
    assert stored(copy).trackers == shipped.load("ice").trackers and stored(copy).picture

    for address in (copy.get_absolute_url(), "/scenarios/included/ice/"):
        client.post(address)
    assert [story.premise[:5] for story in Story.objects.order_by("pk")] == ["Warm.", "1834."]


def test_one_exports_like_any_other(client):
    arrived = bring(client.get("/scenarios/included/ice/export/").content).target
    assert stored(arrived).lore == shipped.load("ice").lore and arrived.picture


def test_a_hidden_one_stays_hidden_for_that_member_until_they_ask():
    ada, bo = phone(householder()), phone(User.objects.create(username="Bo"))

    def sees(client):
        pages = (client.get(path) for path in ("/scenarios/", "/scenarios/strip/"))
        return ["Thirty-Two Came Up" in texts(page, "strong") for page in pages]

    for _ in range(2):
        ada.post("/scenarios/included/tally/hide/")
    bo.post("/scenarios/included/")
    assert (sees(ada), sees(bo)) == ([False, False], [True, True])
    ada.post("/scenarios/included/")
    assert sees(ada) == [True, True]


def test_an_unknown_name_is_not_found(client):
    assert client.get("/scenarios/included/__init__/").status_code == 404
    assert client.post("/scenarios/included/nothing/hide/").status_code == 404
