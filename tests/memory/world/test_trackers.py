import msgspec
import pytest

from memory.world import events as e
from memory.world import referee, trackers
from memory.world.folding import State
from memory.world.trackers import Band, Tracker


def tracker(**rules):
    return Tracker("t", "T", **rules)


@pytest.mark.parametrize(
    ("rules", "proposed", "allowed"),
    [
        ({"initial": 100, "cap": 30}, -45, e.Changed("t", -30)),
        ({"initial": 2, "most": 6}, 9, e.Changed("t", 4)),
        ({"least": 0}, -1, None),
        ({"initial": 0.1}, 0.2, e.Changed("t", 0.2)),
        ({}, True, None),
        ({"kind": "counter", "initial": 2}, -1, None),
        ({"kind": "counter", "cap": 1}, 3, e.Changed("t", 1)),
        ({"kind": "text", "max_length": 4}, " stormy ", e.Set("t", "stor")),
        ({"kind": "text", "initial": "calm"}, "calm", None),
        ({"kind": "text"}, 3, None),
        ({"kind": "flag", "initial": True}, False, e.Set("t", False)),
        ({"kind": "flag"}, 1, None),
        ({"kind": "milestone"}, True, e.Set("t", True)),
        ({"kind": "milestone", "initial": True}, False, None),
    ],
)
def test_the_referee(rules, proposed, allowed):
    assert referee.allowed(tracker(**rules), proposed, State()) == allowed


def test_a_cooldown_counts_accepted_turns_and_not_retries_or_adjustments(keeper):
    keeper.track(Tracker("gold", "Gold", cooldown=2))
    keeper.earn(1)
    keeper.fix(e.Gained("rope"))
    keeper.earn(10)
    keeper.retry(reply="You gain 10 gold again.")
    keeper.read(changes={"Gold": 10})
    assert keeper.gold == 1
    keeper.earn(100)
    assert keeper.gold == 101


def test_a_player_is_bound_only_by_the_bounds(keeper):
    keeper.track(Tracker("gold", "Gold", "counter", initial=50, least=5, cap=1, cooldown=9))
    keeper.earn(1)
    keeper.fix(e.Set("gold", -20))
    assert keeper.gold == 5


def test_only_the_last_band_includes_its_upper_end():
    banded = tracker(bands=(Band(0, 30, "low"), Band(30, 100, "high")))
    assert [banded.band(n) for n in (-1, 0, 30, 100, 101)] == ["", "low", "high", "high", ""]


@pytest.mark.parametrize(
    "wrong", ['"least": 2, "most": 1', '"initial": "ten"', '"cap": -1', '"kind": "x"', '"x": 1']
)
def test_a_definition_that_makes_no_sense_is_refused(wrong):
    with pytest.raises(msgspec.ValidationError):
        trackers.decode(f'[{{"key": "k", "name": "K", {wrong}}}]')
