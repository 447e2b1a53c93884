import pytest

from stories.models import LineStep
from tests.factories import Player, build_story

pytestmark = pytest.mark.django_db


def rows(story):
    passages = story.passages.order_by("pk").values_list(
        *("text", "parent__text", "branch__forked_from__text", "kind", "author", "depth", "turn"),
        *("take", "last_read", "continued", "extent", "wording"),
    )
    branches = story.branches.order_by("pk").values_list("depth", "left_depth")
    steps = LineStep.objects.filter(story=story).order_by("depth").values_list("passage__text")
    return list(passages), list(branches), list(steps), Player(story).now.head.passage.text


def test_a_built_story_is_the_one_that_playing_would_leave():
    built = build_story(
        5, prose=["Dawn.", *"ABCDEFGH"], inputs="abcdgh", forks=2, takes=3, takes_on=4
    )

    player = Player(opening="Dawn.")
    player.play("a", "b")
    player.undo()
    player.play("c", "d")
    player.retry(reply="E")
    player.retry(reply="F")
    player.play("g")
    player.undo()
    player.play("h")

    assert rows(built) == rows(player.story)
