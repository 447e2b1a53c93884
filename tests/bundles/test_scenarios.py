import io

import pytest
from django.contrib.auth.models import User
from PIL import Image

from bundles import bundle, document, scenarios
from bundles.document import Card
from bundles.exporting import export_scenario
from bundles.loading import load_scenario
from memory.world.models import World
from stories.models import Scenario, Story
from stories.pictures import cleaning
from tests.bundles.helpers import HEALTH, bring, picture
from tests.factories import Player

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return tmp_path


def arrive(**fields):
    given = {
        "title": "The <i>Ferry</i>",
        "description": "One crossing.",
        "tags": ["river"],
        "openings": ["${Your name} waits.", "${ Your name } runs from ${a fear}."],
        "premise": "A river, and ${a fear}.",
        "instructions": "Be slow.",
        "persona": "${Your name}",
        "authors_note": "Mist.",
        "lore": [Card("Coin", "It is owed by ${Your name}.", ["coin", "${a fear}"])],
        "trackers": (HEALTH,),
        "picture": picture(),
        "portrait_of": "The ferryman",
        "language": "en",
        "art_style": "ink wash",
        "cast": [document.Sitter("The widow", "Veiled.")],
    }
    return bring(bundle.write(document.Scenario(**given | fields)))


def test_a_scenario_comes_back_the_same_in_every_field():
    scenario = arrive().target
    exported = export_scenario(scenario).data
    copy = bring(exported).target

    assert export_scenario(copy).data == exported
    names = {field.name for field in Scenario._meta.fields} - {"id", "created_at"}
    first, second = Scenario.objects.values(*names)
    assert first == second and all(first.values())


def test_a_story_starts_with_its_answers_lore_and_trackers_and_other_openings_as_takes(client):
    scenario = arrive().target
    assert list(scenarios.fill_ins(load_scenario(scenario))) == ["a fear", "Your name"]

    answers = {"answer0": "${Your name}", "answer1": "Ada \\1", "opening": 1}
    response = client.post(scenario.get_absolute_url(), answers)

    player = Player(Story.objects.get())
    assert response.url == player.story.get_absolute_url()
    assert player.transcript == ["Ada \\1 runs from ${Your name}."]
    assert player.story.cards.get().text == "It is owed by Ada \\1."
    assert World.of(player.story.pk).trackers == {"hp": HEALTH}
    player.step_to("Ada \\1 waits.")
    assert player.transcript == ["Ada \\1 waits."]


def test_a_missing_answer_keeps_what_was_typed(client):
    response = client.post(arrive().target.get_absolute_url(), {"answer0": "deep water"})
    assert "required" in response.text and 'value="deep water"' in response.text
    assert not Story.objects.exists()


def test_answers_cannot_blow_a_story_up(client):
    scenario = arrive(openings=["${a fear}" * 100_000]).target
    response = client.post(scenario.get_absolute_url(), {"answer0": "x" * 2000, "answer1": "Ada"})
    assert "too long" in response.text and not Story.objects.exists()


def test_with_no_opening_the_narrator_begins(client):
    scenario = bring(bundle.write(document.Scenario(title="Blank"))).target
    assert client.post(scenario.get_absolute_url()).url.endswith("#begin")


def test_a_picture_is_made_small_and_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "At home"
    cleaned = cleaning.clean(picture((2000, 1000), "JPEG", exif=exif))
    assert Image.open(io.BytesIO(cleaned)).size == (1000, 2000) and b"At home" not in cleaned


def test_a_bad_picture_is_left_out_and_the_rest_arrives(monkeypatch):
    arrival = arrive(picture=b"<svg onload='alert(1)'/>")
    assert not arrival.target.picture and "picture was left out" in arrival.notes[0]
    monkeypatch.setattr(cleaning, "MOST_PIXELS", 100)
    with pytest.raises(cleaning.BadPicture, match="pixels"):
        cleaning.clean(picture())


@pytest.mark.django_db(transaction=True)
def test_a_picture_goes_with_the_last_scenario_that_shows_it(client, media):
    first, second = arrive().target, arrive().target
    client.post(f"{first.get_absolute_url()}delete/")
    assert len(list(media.rglob("*.webp"))) == 1
    client.post(f"{second.get_absolute_url()}delete/")
    assert not list(media.rglob("*.webp")) and not Scenario.objects.exists()


def test_a_scenario_is_its_owners_alone(client):
    scenario = arrive().target
    url = scenario.get_absolute_url()
    paths = [url, f"{url}export/", f"{url}{scenario.picture}.webp"]
    assert [client.get(path).status_code for path in paths] == [200] * 3
    assert "The &lt;i&gt;Ferry" in client.get("/scenarios/").text

    Scenario.objects.update(owner=User.objects.create(username="stranger"))

    assert [client.get(path).status_code for path in paths] == [404] * 3
    assert [client.post(path).status_code for path in (url, f"{url}delete/")] == [404] * 2
    assert "Ferry" not in client.get("/scenarios/").text


def test_a_portrait_whose_file_is_missing_is_left_out_and_said_to_be():
    arrival = arrive(cast=[document.Sitter("The widow", "Veiled.", "0" * 64)])
    assert arrival.target.cast == [{"name": "The widow", "appearance": "Veiled."}]
    assert "1 picture was left out" in arrival.notes[0] and not arrive().notes
