"""A model holds one prompt, so two stories in play must not keep wiping each other's."""

from itertools import count

from storyteller.narration import attendant
from tests.device import text_of, until
from tests.factories import build_story, new_story
from tests.memory.sitting import parrot, sit, telling  # noqa: F401


def asked(standin):
    """Whose prompt the model was given, each time that it changed hands."""
    stories = [s for chat in standin.chats for s in ("Fire", "Ice") if f"{s}." in text_of(chat)]
    return [this for this, last in zip(stories, [None, *stories], strict=False) if this != last]


def test_the_model_keeps_its_story_until_someone_types_in_another(open_story, standin):
    fire = open_story(new_story("Go.", premise="Fire."))
    fire.play("I burn.")
    fire.rested()

    ice = open_story(build_story(3, premise="Ice."))
    ice.do("undo")

    assert ice.rested() == "yielding" and asked(standin) == ["Fire"]
    ice.type("I fre")
    until(lambda: asked(standin) == ["Fire", "Ice"])
    for device in (fire, ice, fire, ice):
        device.type("I go on typing")
        device.rested()
    assert asked(standin) == ["Fire", "Ice"]
    ice.type("")
    until(lambda: asked(standin) == ["Fire", "Ice", "Fire"])


def test_jobs_wait_while_their_prompt_is_gone_and_are_done_when_the_rival_closes(
    sit,  # noqa: F811
    standin,
    monkeypatch,
):
    monkeypatch.setattr(attendant, "QUICK_READ_SECONDS", 0)
    standin.answer = parrot
    fire = sit(new_story("Go.", premise="Fire.")).settle()
    fire.send()

    ice = sit(build_story(8, premise="Ice.", prose=map(telling, count()))).settle()

    assert ice.doing == "yielding" and asked(standin) == ["Fire"]
    assert not ice.story.summaries.exists()
    fire.close()
    until(ice.story.summaries.exists)


def test_a_player_who_asks_for_suggestions_gets_them_though_another_story_is_read(
    open_story, standin
):
    fire = open_story(new_story("Go.", premise="Fire."))
    fire.play("I burn.")
    ice = open_story(build_story(3, premise="Ice."))
    assert ice.rested() == "yielding"

    ice.do("direction/suggest")

    until(lambda: asked(standin) == ["Fire", "Ice"])
