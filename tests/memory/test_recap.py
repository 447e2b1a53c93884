from datetime import timedelta

import pytest
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser as Html

from memory import recap
from memory.summaries.models import Summary
from memory.world import events
from stories.models import Head
from tests.household.family import QUICK_HASHER, householder, member, phone
from tests.memory.world.helpers import Keeper

pytestmark = pytest.mark.django_db


@pytest.fixture
def player():
    player = Keeper()
    player.play("a", "b", "c")
    return player


def summarise(player, text, **fields):
    here = player.now.head.passage
    place = {"first_depth": 1, "first_turn": 1, "depth": here.depth, "turn": here.turn}
    Summary.objects.create(story=player.story, anchor=here, text=text, **place, **fields)


def opened(client, player, days=4):
    Head.objects.update(played_at=timezone.now() - timedelta(days=days))
    card = Html(client.get(player.story.get_absolute_url()).text).css_first("#recap")
    return card and " ".join(card.text(separator=" ").split())


def test_a_recap_comes_only_after_some_days_and_some_turns(client, player):
    assert opened(client, player, days=2) is None
    assert "Turn 4, played 4 days ago" in opened(client, player)
    player.undo()
    assert opened(client, player) is None


def test_it_tells_the_story_so_far_where_you_are_and_the_last_turn(client, player):
    summarise(player, "Rolled up since.")
    summarise(player, "You left <b>home</b>.", is_rollup=True)
    player.play("d")
    summarise(player, "Since corrected.", flagged=True)
    player.send("I knock.", reply="Long ago. " * 100 + "The door opens.")
    summarise(player, "You reached the tower.")
    player.fix(events.Reached("The tower"), events.Met("Mara"), events.Gained("A key"))

    told = opened(client, player)

    assert told.split(" ago ", 1)[1].startswith(
        "You left <b>home</b>. You reached the tower. Where The tower With Mara Carrying A key "
        "Where you left off I knock. Long ago."
    )
    assert told.endswith("The door opens.") and len(told) < 500


def test_it_holds_nothing_undone_or_from_another_storyline(client, player):
    player.send("Dig.", reply="Xyzzy gleams.")
    summarise(player, "Xyzzy was found.")
    player.fix(events.Reached("Xyzzy"))
    there = player.now.head.passage
    assert opened(client, player).count("Xyzzy") == 3

    player.undo(2)
    assert "Xyzzy" not in opened(client, player)
    player.play("d", "e", "f")
    assert "Xyzzy" not in opened(client, player)

    player.go_to(there)
    assert opened(client, player).count("Xyzzy") == 3


def test_a_reader_is_not_shown_what_lies_behind_the_story(settings, player):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    householder()
    client = phone(player.story.shares.create(member=member("guest")).member)

    assert opened(client, player) is None
    player.story.shares.update(may_play=True)
    assert opened(client, player)


def test_a_story_that_is_in_play_pays_nothing_for_it(player, django_assert_num_queries):
    head = player.now.head
    with django_assert_num_queries(0):
        assert recap.after_absence(head) is None
