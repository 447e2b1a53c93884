"""Others can play while a prompt is being built."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memory import knowledge
from memory.world.models import Snapshot
from stories.history.change import Stale
from storyteller.household.narrator import narrator_for
from storyteller.narration.fitting import build_and_keep
from storyteller.narration.models import Window
from storyteller.narration.prompt import Ask
from tests import prose
from tests.factories import Player, build_story

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def player(narrator):
    return Player(build_story(40, prose=prose.replies(1), inputs=prose.moves(1)))


def built(player):
    ask = Ask(player.now.head.passage, narrator_for(player.story.pk), 4096, ahead=True)
    return build_and_keep(ask)


def meanwhile(monkeypatch, command):
    """Another device's command runs to its end in the middle of the next build."""

    def run():
        try:
            command()
        finally:
            connection.close()

    def notes(scene):
        monkeypatch.setattr(knowledge, "notes", usual)
        with ThreadPoolExecutor(1) as device:
            device.submit(run).result()
        return usual(scene)

    usual = knowledge.notes
    monkeypatch.setattr(knowledge, "notes", notes)


def test_another_story_is_not_held_up_and_costs_the_prompt_nothing(player, monkeypatch):
    other = Player(build_story(2))
    depth = other.now.line.depth
    meanwhile(monkeypatch, other.undo)

    prompt = built(player)

    assert other.now.line.depth < depth
    assert Window.objects.get().start_depth == prompt.start.depth > 1
    assert built(player).messages == prompt.messages
    assert Snapshot.objects.exists()


def test_nothing_is_kept_for_a_place_that_the_head_has_left(player, monkeypatch):
    meanwhile(monkeypatch, player.undo)

    with pytest.raises(Stale):
        built(player)

    assert not Window.objects.exists()
