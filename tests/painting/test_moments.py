"""The narrator choosing moments."""

import pytest

from storyteller.painting.models import Art
from tests.device import text_of
from tests.painting.helpers import (
    DULL,
    SCENE,
    STRIKING,
    WRITTEN,
    asked,
    hears,
    hears_of_none,
    painted,
)

pytestmark = pytest.mark.usefixtures("artist", "easel")


@pytest.fixture
def choosing(device):
    Art.objects.create(story=device.story, gap=3)
    return device


def play(device, turns=1):
    for _ in range(turns):
        device.play("I walk on.")
        device.rested()


def test_it_is_off_until_a_story_turns_it_on(device, standin):
    play(device)
    assert asked(standin, STRIKING) == []

    device.post("art", version=0, chooses="on", gap=4)
    play(device)
    assert painted(device.story).prompt == WRITTEN


def test_it_paints_at_most_once_in_the_gap(choosing, standin):
    for _ in range(2):
        play(choosing)
        hears_of_none(choosing)
        play(choosing, 2)

    assert [p.passage.turn for p in choosing.story.pictures.order_by("pk")] == [2, 5]
    assert len(asked(standin, STRIKING)) == 2


def test_its_questions_continue_the_cached_prompt(choosing, standin):
    standin.say("A wreck drifts by.")
    play(choosing)

    cached = text_of(standin.narrations[0]) + "\nA wreck drifts by."
    questions = asked(standin, STRIKING) + asked(standin, SCENE)
    assert [question.startswith(cached) for question in questions] == [True, True]


def test_retries_undo_and_redo_ask_nothing_again(choosing, standin, easel):
    standin.verdict = DULL
    play(choosing)
    standin.verdict = STRIKING
    for command in ("undo", "redo", "retry", "retry", "undo", "redo"):
        choosing.do(command)
        choosing.landed()
        choosing.rested()

    assert len(asked(standin, STRIKING)) == 1 and easel.painted == []
    play(choosing)
    assert painted(choosing.story).passage.turn == 3


def test_a_failure_waits_out_the_gap_too(choosing, standin, easel):
    easel.trouble = "error"
    play(choosing)
    hears(choosing, "out of memory")
    play(choosing, 2)

    assert len(asked(standin, STRIKING)) == easel.requests.count(easel.paints_at) == 1


def test_the_gap_holds_over_a_restart(choosing, standin, server, open_story):
    play(choosing)
    painted(choosing.story)
    server.stop()
    server.start()

    play(open_story(choosing.story), 2)
    assert len(asked(standin, STRIKING)) == 1
