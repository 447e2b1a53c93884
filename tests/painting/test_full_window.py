"""The questions about a picture are long, and a window that is about to move has little room."""

from itertools import count, pairwise

import pytest

from storyteller.narration.parts import common_start
from storyteller.painting.models import Art
from tests.device import text_of
from tests.factories import build_story
from tests.memory.sitting import sit  # noqa: F401
from tests.painting.helpers import SCENE, asked, painted

# ruff: noqa: F811

TURNS = 8  # The window fills and moves within these.


def telling(number):
    return f"Gull f{number}x flies by. " + "The grey sea runs on and on. " * 28 + "It is gone."


@pytest.mark.parametrize("by", ["a player", "the narrator"])
def test_describing_a_scene_keeps_the_cached_prompt(sit, easel, artist, monkeypatch, by):
    story = build_story(14, prose=(telling(n) for n in count(1)))
    story.cast.create(is_persona=True, appearance="Tall, in a salt-stained coat. " * 10)
    story.cast.create(name="Gull", appearance="Grey, with one torn wing. " * 10)
    if by == "the narrator":
        monkeypatch.setattr("storyteller.painting.moments._may_choose", lambda head: True)
        Art.objects.create(story=story, gap=3)
    sitting = sit(story).settle()

    for turn in range(1, TURNS + 1):
        artist.say(telling(100 + turn))
        sitting.send()
        if by == "a player":
            sitting.post(f"passages/{sitting.head.pk}/illustrate")
        else:
            assert len(asked(artist, SCENE)) == turn
        painted(story, turn)
        sitting.settle()
        assert f"f{100 + turn}x" in asked(artist, SCENE)[-1]

    sent = [text_of(chat) for chat in artist.narrations]
    assert any(len(later) < len(earlier) for earlier, later in pairwise(sent))
    kept = [
        common_start(*two) / len(two[1])
        for two in zip(asked(artist, SCENE), sent[1:], strict=False)
    ]
    assert min(kept) > 0.7
