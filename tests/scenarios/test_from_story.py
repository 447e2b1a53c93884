import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from bundles import document
from bundles.exporting import export_scenario
from bundles.loading import load_story, setup_of
from stories.models import Scenario, Story
from stories.pictures import cleaning, files
from stories.pictures.covers import set_cover
from storyteller.upkeep import doctor
from tests.bundles.helpers import HEALTH, bring, full_story, picture
from tests.household.family import householder, phone
from tests.scenarios.helpers import editor, ferry, stored

pytestmark = pytest.mark.django_db


def save(client, story, **ticked):
    assert "Saved" in client.post(f"{story.get_absolute_url()}scenario/", ticked).text
    return Scenario.objects.latest("pk")


def test_the_setup_is_saved_and_nothing_that_was_played(client):
    story = full_story()
    set_cover(story, cleaning.clean(picture()))

    made = stored(save(client, story, notes="on"))

    assert setup_of(made) == setup_of(story) and made.openings == ["The lamp is lit."]
    assert made.lore == load_story(story.pk).lore and made.trackers == (HEALTH,)
    assert made.picture == files.read(story.cover)


def test_the_opening_that_is_being_read_comes_first(client):
    client.post(
        ferry(openings=["A", "B", "C"]).get_absolute_url(), {"opening": 1, "answer0": "Ada"}
    )
    assert save(client, Story.objects.get()).openings == ["B", "A", "C"]


def test_private_notes_leave_only_if_the_owner_asks():
    story, guest = full_story(), User.objects.create(username="Bo")
    story.shares.create(member=guest, may_play=True)
    ada, bo = phone(householder()), phone(guest)

    made = [save(ada, story, notes="on"), save(ada, story), save(bo, story, notes="on")]

    assert [stored(each).lore[0].notes for each in made] == ["Mine.", "", ""]
    assert made[2].owner == guest and not made[2].shares.exists()
    assert story.cards.get(title="Mara").notes == "Mine."


def begun(client, scenario):
    client.post(scenario.get_absolute_url(), {"answer0": "Ada"})
    return Story.objects.latest("pk")


def faces(story):
    return [(one.name, one.appearance, files.read(one.portrait)) for one in story.cast.all()]


@pytest.mark.django_db(transaction=True)
def test_the_language_style_and_cast_outlive_the_story_and_travel(client, settings):
    story = full_story()
    face = files.read(portrait := story.cast.get(name="Mara").portrait)
    first = save(client, story)
    client.post(f"{story.get_absolute_url()}bin/")
    client.post("/bin/empty/", {"up_to": Story.objects.get().binned_at.isoformat()})
    assert not Story.objects.exists() and not list(doctor.media(settings.HOME))

    editor(client, first).send()
    client.post(f"{first.get_absolute_url()}copy/")
    exported = export_scenario(Scenario.objects.latest("pk")).data
    for each in Scenario.objects.all():
        assert files.read(portrait) == face
        client.post(f"{each.get_absolute_url()}delete/")
    assert files.read(portrait) is None

    again = begun(client, bring(exported).target)
    assert (again.language, again.art.style, again.art.gap) == ("en", "ink wash", None)
    assert faces(again) == [("Mara", "Grey braids.", face)]  # And not the player.


@pytest.mark.django_db(transaction=True)
def test_one_of_the_cast_can_be_left_out(client):
    made = save(client, story := full_story())
    portrait = story.cast.get(name="Mara").portrait
    story.delete()

    editor(client, made).send(leave_out="Mara")

    assert stored(made).cast == [] and files.read(portrait) is None


def test_a_digest_with_no_file_brings_nobody_elses_portrait():
    private = full_story().cast.get(name="Mara").portrait
    assert stored(ferry(cast=[document.Sitter("Mara", "", private)])).cast[0].portrait == ""


@pytest.mark.django_db(transaction=True)
def test_a_cards_character_keeps_their_face_when_the_cover_changes(client):
    card = ferry(portrait_of="Mara")
    face = files.read(card.picture)

    editor(client, card).send(cover=SimpleUploadedFile("view.png", picture((90, 30))))

    story = begun(client, card)
    assert faces(story) == [("Mara", "", face)] and files.size(story.cover) == (90, 30)
