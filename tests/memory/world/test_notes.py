import pytest

from memory import chores
from memory.world import events as e
from memory.world import recording
from memory.world.trackers import Band, Tracker
from tests.memory.world.helpers import Keeper


@pytest.fixture
def far(keeper):
    """What the story's start made true, when the window has left it behind."""
    keeper.first = keeper.turn(
        "Ysolde meets you in the aviary. You get a sextant. The tide is poisoned. Find the bell.",
        place="aviary",
        people=["Ysolde"],
        took=["sextant"],
        fact="The tide is poisoned",
        goal="Find the bell",
    )
    keeper.outrun_the_window()
    return keeper


def test_what_the_window_makes_plain_is_not_told(db):
    keeper = Keeper(opening="You take the key.")
    keeper.read(took=["key"])
    assert keeper.names("items") == ["key"]
    assert keeper.prompt().count("key") == 1


def test_after_a_window_move_the_state_is_told_once(far):
    told = far.prompt()
    assert "meets you" not in told
    for note in ("You are at: aviary", "With you: Ysolde", "You carry: sextant", "Gold: 0"):
        assert told.count(f"[{note}]") == 1
    assert "[Unresolved: Find the bell]" in told
    assert "[The tide is poisoned]" in told

    assert far.prompt() == told
    far.turn("You take the cup.", took=["cup"])
    assert far.prompt() == f"{told}Go on. What happens?\nYou take the cup.\n>".replace(
        ">Go", "> Go"
    )


def test_an_abandoned_future_never_reaches_a_prompt(far):
    tip = far.now.head.passage
    far.go_to(far.first)
    far.retry(reply="Nothing happens.")
    far.outrun_the_window()
    assert not any(word in far.prompt() for word in ("sextant", "Ysolde", "poisoned", "aviary"))
    far.go_to(tip)
    assert all(word in far.prompt() for word in ("sextant", "Ysolde", "poisoned", "aviary"))


def test_a_note_that_has_become_false_is_superseded_by_appending(far):
    before = far.prompt()
    far.turn("You drop the sextant.", lost=["sextant"])
    assert far.prompt().startswith(before)
    assert far.prompt().endswith("[You carry: none now]\n>")
    far.turn("You take the sextant.", took=["sextant"])
    assert far.prompt().endswith("[You carry: sextant]\n>")


def test_a_struck_fact_is_withdrawn_once(far):
    far.prompt()
    far.fix(e.Struck("The tide is poisoned", "facts"))
    far.prompt()
    far.turn("Rain.")
    assert far.prompt().count("[No longer true: The tide is poisoned]") == 1


def test_a_note_from_a_corrected_wording_leaves_the_prompt_at_once(far):
    assert "sextant" in far.prompt()
    far.correct(far.first, "You take the spoon.")
    chores.after_correction(far.first)
    assert "sextant" not in far.prompt()
    far.read(took=["spoon"])
    assert "[You carry: spoon]" in far.prompt()


def test_an_old_fact_comes_back_when_the_move_calls_it_up(keeper):
    facts = ["The abbot fears ravens", "One", "Two", "Three"]
    recording.record(keeper.now.head.passage, map(e.Established, facts))
    keeper.outrun_the_window()
    assert "abbot" not in keeper.prompt()
    keeper.send("I show the ravens to the abbot.")
    assert "[The abbot fears ravens]" in keeper.prompt()


def test_a_trackers_value_is_told_whenever_it_changes_even_back(keeper):
    bands = (Band(0, 5, "poor"), Band(5, 9, "rich"))
    keeper.track(Tracker("gold", "Gold", description="Coins in hand.", most=9, bands=bands))
    assert "[Gold: 0/9 (poor). Coins in hand.]" in keeper.prompt()
    keeper.earn(7)
    assert keeper.prompt().endswith("[Gold: 7/9 (rich)]\n>")
    keeper.earn(-7)
    assert keeper.prompt().endswith("[Gold: 0/9 (poor)]\n>")
    keeper.track()
    assert "Gold:" not in keeper.prompt()


def test_a_tracker_with_cues_waits_for_one(keeper):
    keeper.track(Tracker("t", "Trust", cues=("Gwen",)))
    assert "Trust" not in keeper.prompt()
    keeper.turn("Gwen waves.")
    assert "[Trust: 0]" in keeper.prompt()


def test_a_players_fix_reaches_the_prompt_until_undo_takes_it_back(keeper):
    keeper.fix(e.Gained("astrolabe"))
    assert "[Now carried: astrolabe]" in keeper.prompt()
    keeper.undo()
    assert "astrolabe" not in keeper.prompt()


def test_a_crowded_world_keeps_to_its_budget(far):
    bare = len(far.prompt())
    crowd = [kind(f"Number {n} of many") for kind in (e.Gained, e.Met) for n in range(150)]
    recording.record(far.first, crowd)
    far.track(*(Tracker(f"t{n}", f"Tracker {n}") for n in range(500)))
    assert 0 < len(far.prompt()) - bare < 700
