import asyncio
import json
from itertools import count

import pytest

from storyteller.engines.protocol import EngineError
from storyteller.narration import errands
from storyteller.narration.errands import Errand
from tests.factories import Player, build_story, new_story
from tests.memory.sitting import facts, parrot, sit, telling, text_of  # noqa: F401
from tests.standin import Reply

# ruff: noqa: F811

SCHEMA = {"type": "object", "properties": {"bird": {"type": "string"}}}
QUESTION = "Which bird?"


@pytest.fixture
def begin(background, narrator, standin):
    standin.answer = lambda body: {"bird": "gull"} if is_errand(body) else parrot(body)

    def begin(about=None, **options):
        errand = Errand(QUESTION, 40, about, schema=SCHEMA, **options)
        return asyncio.run_coroutine_threadsafe(errands.ask(errand), background)

    return begin


def is_errand(body):
    return body.get("format") == SCHEMA


def asked(standin):
    return [body for body in standin.chats if is_errand(body)]


def story_of(turns):
    return build_story(turns, prose=(telling(n) for n in count(1)))


def test_an_errand_continues_the_story_and_stops_at_its_passage(begin, sit, standin):
    sitting = sit(story_of(5)).settle()
    read = standin.chats[-1]["messages"]
    answer = begin(sitting.story.passages.get(text=telling(3))).result(30)
    assert json.loads(answer.text) == {"bird": "gull"}
    *story, question = asked(standin)[0]["messages"]
    assert story == read[: len(story)]
    assert question["content"] == QUESTION
    assert facts(text_of(asked(standin)[0])) == ["f1x", "f2x", "f3x"]
    sitting.settle()
    assert standin.chats[-1]["messages"][:-1] == read[:-1]
    assert facts(text_of(standin.chats[-1]))[-1] == "f5x"


def test_a_passage_that_has_left_the_window_gets_nothing_from_later(begin, sit, standin):
    sitting = sit(story_of(60)).settle()
    begin(sitting.story.passages.get(text=telling(4))).result(30)
    assert facts(text_of(asked(standin)[0])) == ["f1x", "f2x", "f3x", "f4x"]


def test_a_passage_of_a_kept_storyline_is_told_with_its_own_past(begin, standin):
    player = Player(opening="f1x")
    player.send("left", reply="f2x")
    player.undo()
    player.send("right", reply="f3x")
    begin(player.passage("f2x")).result(30)
    assert facts(text_of(asked(standin)[0])) == ["f1x", "f2x"]


def test_after_an_errand_with_no_story_the_open_story_is_read_again(begin, sit, standin):
    sitting = sit(story_of(3)).settle()
    begin(role="You know birds.").result(30)
    assert text_of(asked(standin)[0]) == f"You know birds.\n{QUESTION}"
    sitting.settle()
    assert facts(text_of(standin.chats[-1])) == ["f1x", "f2x", "f3x"]


def test_a_narration_interrupts_an_errand_which_is_asked_again(begin, sit, standin, hold):
    sitting = sit(new_story("f1x")).settle()
    first = Reply("{}", hold=hold)
    replies = [first, '{"bird": "tern"}']
    standin.answer = lambda body: replies.pop(0) if is_errand(body) else parrot(body)
    standin.say("f2x")
    errand = begin(sitting.head)
    assert first.held.wait(30)
    sitting.send()
    assert json.loads(errand.result(30).text) == {"bird": "tern"}
    assert sitting.head.text == "f2x"
    assert facts(text_of(asked(standin)[1])) == ["f1x"]


def test_an_errand_does_not_wait_for_background_work(begin, sit, standin, hold):
    reading = Reply("The", hold=hold)
    standin.read_ahead = lambda body: reading
    sit(story_of(2))
    assert reading.held.wait(15)
    assert json.loads(begin().result(30).text) == {"bird": "gull"}


def test_an_errand_has_a_time_limit(begin, standin, hold):
    standin.answer = lambda body: Reply("{}", hold=hold)
    with pytest.raises(EngineError, match="took too long"):
        begin(seconds=0.2).result(30)


def test_an_errand_needs_a_narrator(begin, narrator):
    narrator.delete()
    with pytest.raises(EngineError, match="No narrator"):
        begin().result(30)
