"""A model holds one prompt, so two stories in play must not keep wiping each other's."""

from itertools import count

import pytest

from storyteller import background
from storyteller.narration import attendant
from tests.device import text_of, until
from tests.factories import build_story, new_story
from tests.memory.sitting import parrot, sit, telling  # noqa: F401


def asked(standin):
    """Whose prompt the model was given, each time that it changed hands."""
    stories = [s for chat in standin.chats for s in ("Fire", "Ice") if f"{s}." in text_of(chat)]
    return [this for this, last in zip(stories, [None, *stories], strict=False) if this != last]


@pytest.fixture
def fire(sit, standin, monkeypatch):  # noqa: F811
    """A story in play, on a model too slow for a wiped prompt to be free."""
    monkeypatch.setattr(attendant, "QUICK_READ_SECONDS", 0)
    standin.answer = parrot
    sitting = sit(new_story("Go.", premise="Fire.")).settle()
    sitting.send()
    return sitting


@pytest.fixture
def ice(sit, fire):  # noqa: F811
    return sit(build_story(8, premise="Ice.", prose=map(telling, count()))).settle()


def test_the_model_keeps_its_story_until_someone_types_in_another(fire, ice, standin):
    def type_in(sitting, draft):
        background.soon(attendant.typed, sitting.story.pk, sitting.story.owner_id, draft)
        sitting.settle()

    assert asked(standin) == ["Fire"]
    type_in(ice, "I fre")
    until(lambda: asked(standin) == ["Fire", "Ice"])
    for turn, sitting in enumerate((fire, ice, fire, ice)):
        type_in(sitting, f"I go on typing {turn}")
    assert asked(standin) == ["Fire", "Ice"]
    type_in(ice, "")
    until(lambda: asked(standin) == ["Fire", "Ice", "Fire"])


def test_jobs_wait_while_another_story_is_in_play_and_are_done_when_it_closes(fire, ice, standin):
    assert ice.doing == "yielding" and asked(standin) == ["Fire"]
    assert not ice.story.summaries.exists()

    fire.close()

    until(ice.story.summaries.exists)


def test_a_player_who_asks_for_suggestions_is_given_the_model(ice, standin):
    assert asked(standin) == ["Fire"]

    ice.do("direction/suggest")

    assert asked(standin) == ["Fire", "Ice"]
    assert "own ideas will appear" not in ice.get("direction/")
