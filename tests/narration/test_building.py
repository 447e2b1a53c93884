"""Others can play while a prompt is being built."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memory import knowledge
from memory.lore import cards
from memory.lore.models import Card
from memory.world.models import Snapshot
from stories.history.change import Stale
from storyteller.household.narrator import narrator_for
from storyteller.narration.asking import next_question
from storyteller.narration.fitting import build_and_keep
from storyteller.narration.model import Model
from storyteller.narration.models import Window
from storyteller.narration.prompt import Ask
from tests import prose
from tests.factories import Player, build_story

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def player(narrator):
    return Player(build_story(40, prose=prose.replies(1), inputs=prose.moves(1)))


def built(player, draft=""):
    ask = Ask(player.now.head.passage, narrator_for(player.story.pk), 4096, ahead=True, draft=draft)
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


def test_notes_that_another_prompt_kept_meanwhile_are_not_replaced(player, monkeypatch):
    cards.add(player.story, [Card(title="Zed", keys=["Zed"], text="Zed keeps bees.")])
    meanwhile(monkeypatch, lambda: built(player, "I look for Zed."))

    built(player)

    assert "Zed keeps bees." in built(player).messages[-1].content


def test_no_job_is_asked_of_a_prompt_from_before_a_correction(player, monkeypatch):
    head, model = player.now.head, Model(narrator_for(player.story.pk).choice)
    meanwhile(monkeypatch, lambda: player.correct(head.passage, "All is calm."))
    old = built(player)

    with pytest.raises(Stale):
        next_question(head, old, model, None, True, True)
    assert next_question(player.now.head, built(player), model, None, True, True)[0]
