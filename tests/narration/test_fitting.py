"""What is learnt from the server about sizes, and that the learning comes to an end."""

import pytest

from memory.recall.models import Memory
from memory.world.models import Record, Status
from storyteller.household.models import HouseholdNarrator
from tests import prose
from tests.device import text_of
from tests.factories import build_story, new_story
from tests.standin import Reply, count_tokens


@pytest.fixture
def smaller(narrator, standin):
    """An OpenAI-style server, which was started with less context than Settings says."""
    HouseholdNarrator.objects.update(kind="openai")
    return standin.models[standin.model]


def test_a_russian_set_up_that_fits_is_not_refused_on_a_guess(open_story, standin):
    standin.count_tokens = lambda text: len(text) // 3
    premise = "Смотритель маяка получил письмо от моря и медленно открыл его. " * 30
    device = open_story(new_story("Go.", premise=premise))
    standin.say("It fits.")

    device.play("a")

    assert device.transcript[-1] == "It fits."
    assert premise in text_of(standin.narrations[-1])


def test_a_russian_set_up_that_does_not_fit_is_still_named(open_story, standin):
    standin.count_tokens = lambda text: len(text) // 3
    device = open_story(new_story("Go.", premise="Смотритель маяка спит. " * 600))

    device.play("a")

    assert "Shorten this: Premise" in device.ending


def test_a_note_that_tips_the_count_does_not_go_in_and_out_for_ever(open_story, standin):
    standin.count_tokens = lambda text: count_tokens(text) + text.count("x")
    story = new_story("The lamp is lit.")
    plain = "the sea is calm and the lamp is lit " * 12
    for text in (f"a {plain}", f"b {plain}", "xaxox " * 70):
        Memory.objects.create(story=story, text=text, pinned=True)
    device = open_story(story)
    device.rested()

    for move in "abcd":
        device.play(move)
        device.rested()

    assert len({chat["messages"][0]["content"] for chat in standin.narrations[1:]}) == 1


def test_a_server_that_is_given_more_context_is_tried_again(smaller, open_story, standin):
    smaller.context = 512
    device = open_story(new_story("Go.", premise="The sea is calm tonight. " * 100))
    device.play("a")
    assert "server has a context of only 512" in device.ending

    smaller.context = 4096
    standin.say("It fits.")
    device.do("retry")
    device.landed()

    assert device.transcript[-1] == "It fits."


def test_a_reply_squeezed_by_a_smaller_context_is_asked_for_again(smaller, open_story, standin):
    device = open_story(build_story(40, prose=prose.replies(1)))
    device.rested()
    standin.prompt_tokens = lambda messages, *_: min(
        len(text_of({"messages": messages})) // 4, 2045
    )
    standin.say(Reply("The door is", end="length"))
    standin.say("The door is open.")

    device.play("I push.")

    assert device.transcript[-1] == "The door is open."
    assert len(text_of(standin.narrations[-1])) // 4 < 2048 - 200


def test_a_job_that_finds_the_context_smaller_is_asked_again(smaller, open_story, standin):
    smaller.context = 2048

    open_story(build_story(14, prose=prose.replies(1))).rested()

    assert max(standin.prompt_tokens(chat["messages"]) for chat in standin.chats) > 2048
    assert set(Record.objects.values_list("status", flat=True)) == {Status.READ}


def test_a_server_that_names_only_its_context_gets_a_prompt_of_that_size(
    smaller, open_story, standin
):
    HouseholdNarrator.objects.update(context=32768)
    said = "maximum context length is 1024 tokens. Your prompt contains at least 1025 input tokens"
    standin.read_ahead = lambda body: Reply(status=503)
    standin.respond = lambda body: (
        Reply(status=400, error=said)
        if standin.prompt_tokens(body["messages"]) > 1024
        else "It fits."
    )
    device = open_story(build_story(80, prose=prose.replies(1)))

    device.play("a")

    assert device.transcript[-1] == "It fits."
    assert len(standin.narrations) == 2
