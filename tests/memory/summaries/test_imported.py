"""Another app's running summary is a roll-up that ends anywhere, with no stretches under it."""

import pytest

from memory.summaries.models import Rebuild, Summary
from tests.memory.sitting import facts

THEIRS = "Gull f0x came from another app."


def bring(player, depth):
    anchor = player.now.line.at(depth)
    place = {"first_depth": 1, "first_turn": 1, "depth": depth, "turn": anchor.turn}
    return Summary.objects.create(
        story=player.story, anchor=anchor, is_rollup=True, edited=True, text=THEIRS, **place
    )


@pytest.mark.parametrize("depth", [19, 22, 23])
def test_summaries_go_on_from_it(story_of, depth):
    player = story_of(12)
    bring(player, depth)
    for number in range(13, 42, 4):
        player.tell(*range(number, number + 4))
        player.catch_up()

    assert {"f0x", *(f"f{n}x" for n in range(13, 41))} <= set(facts(player.told()))


def test_it_is_told_from_the_first_turn_after_the_import_but_never_past_the_head(story_of):
    player = story_of(40)
    bring(player, 79)

    assert player.told(60) == THEIRS
    player.undo()
    assert player.told(60) == ""


@pytest.mark.parametrize("depth", [3, 19])
def test_it_has_nothing_to_be_rebuilt_from(story_of, client, depth):
    player = story_of(12)
    theirs = bring(player, depth)
    player.catch_up()

    page = player.post(client, theirs, "rebuild/").text

    assert player.catch_up() == [] and "came with an import" in page
    Summary.objects.filter(pk=theirs.pk).update(rebuild=Rebuild.ASKED)  # As a bundle may say.
    assert player.catch_up() == [] and THEIRS in player.told()
