import pytest
from django.contrib.auth.models import User

from bundles.loading import load_story, setup_of
from stories.models import Scenario, Story
from stories.pictures import cleaning, files
from stories.pictures.covers import set_cover
from tests.bundles.helpers import HEALTH, full_story, picture
from tests.household.family import householder, phone
from tests.scenarios.helpers import ferry, stored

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
