"""Section 1 of the rules of history. In `play("a")`, the input "a" gets the reply "A"."""

import pytest

from stories.history.change import Refused
from stories.models import Head
from tests.factories import Player, build_story


def tree(player):
    return list(player.story.passages.values()), list(player.story.branches.values())


def test_1_1_undos_then_as_many_redos_change_nothing(player):
    player.play("a")
    player.carry_on(reply="More.")
    player.send("unanswered")
    player.stop()
    player.adjust("It is noon.")
    before, transcript = tree(player), player.transcript

    ends = []
    for _ in range(4):
        player.undo()
        ends.append(player.transcript[-1])
    assert ends == ["unanswered", "More.", "A", "Dawn."]
    assert tree(player) == before

    player.redo(4)
    assert (tree(player), player.transcript) == (before, transcript)


def test_1_2_undo_has_no_limit_and_crosses_forks(db):
    player = Player(build_story(120, forks=30))

    player.undo(119)

    assert len(player.transcript) == 1


@pytest.mark.parametrize(
    ("first_turn", "shown"),
    [
        (lambda player: player.carry_on(reply="Dusk."), ["Dusk."]),
        (lambda player: player.play("a"), ["a", "A"]),
        (lambda player: player.adjust("It is noon."), ["It is noon."]),
    ],
)
def test_1_2_undo_stops_at_the_first_turn_whatever_its_kind(db, first_turn, shown):
    player = Player(opening="")
    first_turn(player)

    with pytest.raises(Refused):
        player.undo()

    assert player.transcript == shown


def test_1_3_the_head_is_stored_and_is_not_the_newest_passage(player):
    player.play("a", "b")

    player.undo()

    assert Head.objects.get(story=player.story).passage.text == "A"
    assert Player(player.story).transcript == ["Dawn.", "a", "A"]


def test_1_4_redo_follows_the_line_and_not_the_newest_future(player):
    player.play("old")
    player.undo()
    player.play("new")
    player.go_to("OLD")
    player.undo()

    player.redo()

    assert player.transcript[-1] == "OLD"


def test_1_5_the_server_says_whether_undo_and_redo_are_possible(player):
    assert (player.can_undo, player.can_redo) == (False, False)
    player.play("a", "b")
    assert (player.can_undo, player.can_redo) == (True, False)
    player.undo()
    assert (player.can_undo, player.can_redo) == (True, True)
    player.undo()
    assert (player.can_undo, player.can_redo) == (False, True)


def test_1_6_going_off_the_line_brings_the_future_last_read_there(player):
    player.play("a", "b")
    player.retry(reply="B2")
    player.step_to("B")
    player.undo(2)
    player.play("x")

    player.go_to("A")

    assert player.transcript == ["Dawn.", "a", "A"]
    player.redo()
    assert player.transcript[-1] == "B"


def test_1_7_a_move_to_an_answered_input_lands_on_its_last_read_reply(player):
    player.play("a")
    player.retry(reply="A2")
    player.retry(reply="A3")
    player.step_to("A2")
    player.undo()

    player.go_to("a")

    assert player.transcript == ["Dawn.", "a", "A2"]


def test_1_8_a_take_of_the_newest_turn_is_shown_alone(player):
    player.play("a", "b")
    player.retry("A", reply="A2")

    player.step_to("A")

    assert player.transcript[-1] == "A"
    assert player.can_redo


def test_1_8_a_take_of_an_earlier_turn_comes_with_its_story_as_far_as_it_was_read(player):
    player.play("a", "b", "c")
    player.undo()
    player.retry("A", reply="A2")
    player.play("x")

    player.step_to("A")
    assert player.transcript == ["Dawn.", "a", "A", "b", "B"]

    player.step_to("A2")
    assert player.transcript == ["Dawn.", "a", "A2", "x", "X"]


def test_1_8_a_line_that_ends_on_a_lone_take_keeps_its_own_place(player):
    player.play("a", "b", "c")
    player.retry(reply="C2")
    player.play("d")
    player.step_to("C")
    player.undo()
    player.retry("A", reply="A2")
    player.play("x")

    player.step_to("A")

    assert player.transcript[-1] == "B"


@pytest.mark.parametrize("cut_short", [False, True])
def test_1_8_a_storyline_reopens_where_it_was_last_read(player, cut_short):
    player.play("a", "b")
    player.send("c", reply=None if cut_short else "C")
    player.stream("C, cut")
    player.undo()
    player.retry("A", reply="A2")

    player.reopen(*player.kept)

    assert player.transcript[-1] == "B"


def test_1_8_a_storyline_that_was_undone_whole_reopens_at_its_end(player):
    player.play("a", "b")
    player.undo(2)
    player.play("x")

    player.reopen(*player.kept)

    assert player.transcript[-1] == "B"


def test_1_9_a_save_point_holds_across_divergence_and_restoring_deletes_nothing(player):
    player.play("a", "b")
    point = player.save_point("At the gate")
    player.undo(2)
    player.play("x", "y")
    passages = player.story.passages.count()

    player.restore(point)

    assert player.transcript == ["Dawn.", "a", "A", "b", "B"]
    assert player.story.passages.count() == passages
