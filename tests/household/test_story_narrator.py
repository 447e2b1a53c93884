import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from stories.history import writing
from stories.models import Story
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import narrator_for
from storyteller.household.owner import owner
from tests.standin import Model


@pytest.fixture
def story(narrator):
    story = Story(owner=owner(), title="The lighthouse")
    writing.begin(story, "")
    return story


@pytest.fixture
def panel(story):
    return reverse("household:story_narrator", args=[story.pk])


@pytest.fixture
def save(client, panel, open_form, background):
    return lambda **edits: client.post(panel, open_form(panel) | edits)


def test_a_story_overrides_only_the_fields_that_it_sets(story, save):
    page = save(temperature=1.3)
    HouseholdNarrator.objects.update(temperature=0.2, top_k=7, reply_length=90)

    found = narrator_for(story.pk)
    assert "Saved." in page.text
    assert (found.sampling.temperature, found.sampling.top_k, found.reply_length) == (1.3, 7, 90)
    assert narrator_for(story.pk + 1).sampling.temperature == 0.2


def test_the_override_can_be_cleared(story, save, standin):
    standin.models["other:latest"] = Model()
    save(model="other:latest", reply_length=99)

    page = save(clear="yes")

    assert narrator_for(story.pk) == narrator_for(story.pk + 1)
    assert 'name="clear"' not in page.text


def test_a_storys_model_brings_its_own_context_limit(story, save, standin):
    standin.models["short:latest"] = Model(context=1024)

    save(model="short:latest")

    choice = narrator_for(story.pk).choice
    assert (choice.model, choice.context) == ("short:latest", 1024)


def test_a_storys_model_is_set_aside_when_the_household_changes_server(story, save, standin):
    standin.models["other:latest"] = Model()
    save(model="other:latest")

    HouseholdNarrator.objects.update(kind="built-in", url="", model="small")

    assert narrator_for(story.pk).choice.model == "small"


def test_a_reply_still_fits_after_the_households_context_shrinks(story, save):
    save(reply_length=2000)

    HouseholdNarrator.objects.update(context=1024)

    assert narrator_for(story.pk).reply_length == 512


@pytest.mark.parametrize("edits", [{"model": "gpt-oss:120b-cloud"}, {"reply_length": 4000}])
def test_a_bad_override_is_refused_in_place(story, save, edits):
    page = save(**edits)

    assert (page.status_code, list(page.context["form"].errors)) == (200, list(edits))
    assert narrator_for(story.pk) == narrator_for(story.pk + 1)


def test_a_stale_panel_is_refused_and_keeps_what_was_typed(client, story, panel, save, open_form):
    stale = open_form(panel) | {"reply_length": 123}
    save(reply_length=321)

    refused = client.post(panel, stale)

    assert "changed somewhere else" in refused.text
    assert 'value="123"' in refused.text
    assert narrator_for(story.pk).reply_length == 321


def test_with_no_narrator_the_panel_points_to_the_first_run_page(client, narrator, panel):
    narrator.delete()

    assert 'href="/welcome/"' in client.get(panel).text


def test_a_stranger_cannot_see_the_panel(client, panel):
    client.force_login(User.objects.create_user("stranger"))

    assert client.get(panel).status_code == client.post(panel).status_code == 404
