"""Rules 2.8 to 2.10 of history: failing, stopping, and commands that come too late."""

import pytest

from stories.history import moves, narrating
from stories.history.change import Refused, Stale, changing


def test_2_8_a_failure_accepts_no_text_and_leaves_my_input_to_retry(player):
    player.send("a")

    player.fail("The model is down.", "Half")

    failed = player.now.failed
    assert (failed.failure, failed.text) == ("The model is down.", "Half")
    assert player.transcript == ["Dawn.", "a"]
    player.retry(reply="A")
    assert player.transcript == ["Dawn.", "a", "A"]
    assert not player.story.passages.filter(text="Half").exists()


@pytest.mark.parametrize(("choice", "last"), [("keep", "Half"), ("drop", "a")])
def test_2_8_text_that_had_arrived_is_mine_to_keep_or_drop(player, choice, last):
    player.send("a")
    player.fail(text="Half")

    getattr(player, choice)()

    assert (player.transcript[-1], player.now.narration) == (last, None)


def test_2_8_a_failed_retry_leaves_the_head_the_line_and_the_take(player):
    player.play("a", "b", "c")
    player.undo()

    player.retry("A")
    player.fail(text="Half")

    assert player.transcript == ["Dawn.", "a", "A", "b", "B"]
    assert player.can_redo and not player.kept
    player.retry(reply="A2")
    assert player.transcript == ["Dawn.", "a", "A2"]


def test_2_8_a_failure_is_shown_only_where_it_happened(player):
    player.send("a")
    player.fail(text="Half")

    player.undo()
    assert player.now.failed is None
    player.redo()
    assert player.now.failed.text == "Half"


@pytest.mark.parametrize(("words", "follows"), [("Half", ["Half"]), ("", []), (" \n", [])])
def test_2_9_stop_keeps_the_words_so_far_if_there_are_any(player, words, follows):
    player.send("a")
    player.stream(words)

    player.stop()

    assert (player.transcript, player.now.narration) == (["Dawn.", "a", *follows], None)


def test_2_9_a_head_move_keeps_the_cut_take_without_reading_it(player):
    player.play("a")
    player.retry()
    player.stream("Half")

    player.undo()
    player.redo()

    assert (player.transcript[-1], player.now.narration) == ("A", None)
    player.step_to("Half")
    assert player.transcript[-1] == "Half"


def test_2_9_a_cut_take_is_not_read_even_when_it_is_the_only_one(player):
    player.send("a")
    player.stream("Half")

    player.undo()
    player.redo()

    assert (player.transcript[-1], player.can_redo) == ("a", False)
    player.step_to("Half")
    assert player.transcript[-1] == "Half"


@pytest.mark.parametrize(
    "write",
    [
        lambda player: player.send("b"),
        lambda player: player.carry_on(),
        lambda player: player.retry(),
        lambda player: player.rewrite("a", "b"),
        lambda player: player.correct("a", "b"),
        lambda player: player.adjust("b"),
    ],
    ids=["send", "continue", "retry", "rewrite", "correct", "adjust"],
)
def test_2_9_a_write_during_narration_is_refused(player, write):
    player.send("a")
    narration = player.now.running

    with pytest.raises(Refused, match="still writing"):
        write(player)

    assert (player.transcript, player.now.running) == (["Dawn.", "a"], narration)


def test_2_10_the_version_rises_with_a_command_and_not_when_narration_lands(player):
    player.send("a")
    assert player.now.head.version == 1
    player.accept("A")
    assert player.now.head.version == 1
    with pytest.raises(Refused):
        player.redo()
    assert player.now.head.version == 1


def test_2_10_a_resent_command_changes_nothing(player):
    player.play("a", "b")
    seen = player.now.head.version
    player.undo()

    with pytest.raises(Stale), player.command(seen) as change:
        moves.undo(change)

    assert player.transcript[-1] == "A"


def test_2_10_a_late_stop_or_reply_leaves_the_next_narration_alone(player):
    player.send("a")
    first = player.now.running.pk
    player.stop()
    player.retry()

    with pytest.raises(Stale):
        player.do(narrating.stop, first)
    with pytest.raises(Stale), changing(player.story.pk) as change:
        narrating.accept(change, first, "Late.")

    assert player.now.running and player.transcript[-1] == "a"
