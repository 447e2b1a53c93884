"""Where several play, memory must not take one's deed for another's."""

import pytest
from django.contrib.auth.models import User

from memory.recall import chores
from memory.summaries import jobs
from memory.summaries.stretches import Stretch
from memory.world import events as e
from stories.models import Kind
from tests.memory.world.helpers import GOLD, Keeper, agreeing

both_ways = pytest.mark.parametrize("is_together", [True, False])


def share(story, is_together):
    """Sam plays Bram, or else only reads."""
    sam = User.objects.create_user("Sam")
    story.shares.create(member=sam, may_play=is_together)
    if is_together:
        story.characters.create(member=sam, name="Bram")
    return sam


@both_ways
def test_a_stretch_read_alone_says_who_made_each_move(db, is_together):
    player = Keeper()
    sam = share(player.story, is_together)
    player.send("I climb.", reply="Up.")
    player.send("Wait {there}!", reply="Down.")
    player.story.passages.filter(text="Wait {there}!").update(author=sam, kind=Kind.SAY)
    line = player.now.line

    job = jobs.for_stretch(line, Stretch(1, line.depth), None, jobs.Haste.AT_ONCE, 9000, len)

    if is_together:
        assert '> owner: I climb.\n\nUp.\n\n> Bram says: "Wait {there}!"' in job.alone
    else:
        assert '> I climb.\n\nUp.\n\n> I say: "Wait {there}!"' in job.alone


@both_ways
def test_a_recalled_move_says_whose_it_was(db, is_together):
    player, move = Keeper(), "I bury the silver key beneath the pear tree."
    sam = share(player.story, is_together)
    player.send(move, reply="Done.")
    player.story.passages.filter(text=move).update(author=sam)
    player.outrun_the_window()
    while chores.index(player.story.pk):
        pass

    player.send("Who would bury the silver key?")

    assert f"[Earlier, {'Bram' if is_together else 'the player'}: {move}]" in player.prompt()


@both_ways
@pytest.mark.parametrize(
    ("fact", "is_personal"), [("The well is dry", False), ("My well is dry", True)]
)
def test_what_may_be_true_of_one_player_alone_is_only_suggested(db, is_together, fact, is_personal):
    keeper = Keeper()
    share(keeper.story, is_together)
    keeper.track(GOLD)
    keeper.read()

    passage = keeper.turn(
        "In the mill Bram meets Ana, and takes a key and 5 gold. The well is dry.",
        check=lambda claim: agreeing(claim).replace("You", "They" if is_together else "You"),
        place="mill",
        people=["Bram", "Ana"],
        took=["key"],
        changes={"Gold": 5},
        fact=fact,
    )

    world = [keeper.names(section) for section in ("places", "people", "items", "facts")]
    if is_together:
        assert (world, keeper.gold) == ([[], [], [], [fact] * (not is_personal)], 0)
        own = [e.Reached("mill"), e.Changed("gold", 5), e.Met("Ana"), e.Gained("key")]
        assert keeper.suggestions(passage) == own + [e.Established(fact)] * is_personal
    else:
        assert (world, keeper.gold) == ([["mill"], ["Bram", "Ana"], ["key"], [fact]], 5)


@both_ways
def test_the_world_is_the_partys_in_notes_and_questions(db, is_together):
    keeper = Keeper(opening="Bram takes the key.")
    share(keeper.story, is_together)
    (proposal,) = keeper.jobs()[:1]
    proposal.finish('{"took": ["key"]}', cut=False)
    (check,) = keeper.jobs()[:1]
    keeper.fix(e.Gained("rope"), e.Reached("mill"))
    keeper.outrun_the_window()

    asked = f"{proposal.question} {check.question} {check.schema}"
    told = keeper.prompt()

    named = ("owner or Bram entered", "about owner or Bram and the key", "They take")
    alone = ("I entered", "about you and the key", "You take")
    assert [words in asked for words in named] == [is_together] * 3
    assert [words in asked for words in alone] == [not is_together] * 3
    assert ("[The party carries: rope]" in told) == is_together != ("[You carry: rope]" in told)
