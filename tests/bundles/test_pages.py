import json

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from bundles import storing
from bundles.exporting import export_story
from stories.models import Scenario, Story
from tests.factories import new_story

pytestmark = pytest.mark.django_db

LORE = json.dumps([{"keys": "Mara", "value": "A pilot.", "title": "Mara"}]).encode()


def drop(client, data, name="lore.json", **fields):
    return client.post("/import/", {"files": SimpleUploadedFile(name, data), **fields})


def test_lone_lore_becomes_a_scenario_or_joins_the_story_that_is_picked(client):
    story = new_story()
    assert "1 lore card" in drop(client, LORE).text
    assert [card["title"] for card in Scenario.objects.get().lore] == ["Mara"]
    assert not story.cards.exists()

    assert story.get_absolute_url() in drop(client, LORE, lore_into=story.pk).text
    assert story.cards.get().text == "A pilot." and Scenario.objects.count() == 1


def test_a_strangers_story_is_neither_exported_nor_given_lore(client):
    story = new_story()
    assert client.get(f"/stories/{story.pk}/export/?format=text").status_code == 200
    Story.objects.update(owner=User.objects.create(username="stranger"))

    assert client.get(f"/stories/{story.pk}/export/?format=text").status_code == 404
    assert drop(client, LORE, lore_into=story.pk).status_code == 404
    assert drop(client, LORE, lore_into="9" * 5000).status_code == 404
    assert story.title not in client.get("/import/").text


def test_an_import_tells_what_it_is_doing(client, monkeypatch):
    seen = []
    monkeypatch.setattr(storing, "_lore", lambda *_: seen.append(client.get("/import/progress/")))
    drop(client, export_story(new_story("Dawn."), "bundle").data, "dawn.zip")

    assert "saving dawn.zip: 1 passage" in seen[0].text
    assert client.get("/import/progress/").text == ""


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ('../a"\r\nSet-Cookie: b', 'filename="a Set-Cookie b.txt"'),
        ("霧\u202e", "filename*=utf-8''%E9%9C%A7.txt"),
        ("???", 'filename="story.txt"'),
    ],
)
def test_a_title_stays_text_in_the_download_header(client, title, named):
    response = client.get(f"/stories/{new_story(title=title).pk}/export/?format=text")
    assert response["Content-Disposition"] == f"attachment; {named}"


def test_an_unknown_format_is_refused(client):
    assert client.get(f"/stories/{new_story().pk}/export/?format=pdf").status_code == 400
