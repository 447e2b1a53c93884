"""Rules 2.1 to 2.7 of history: where a write goes, and the two kinds of edit."""

import pytest

from stories.history import storylines
from stories.history.correcting import UnseenStory


def branches(player):
    return player.story.branches.count()


def mark(player, text):
    branch = player.passage(text).branch
    assert (branch.left_at is None) == (branch.left_depth is None)
    return branch.left_depth


def test_2_1_the_first_write_behind_the_tip_starts_a_branch_and_keeps_the_future(player):
    player.play("a", "b")
    player.undo()

    player.play("x", "y")

    assert branches(player) == 2
    assert not player.can_redo
    kept = [storylines.described(branch) for branch in player.kept]
    assert [(each.last_words, each.last_turn) for each in kept] == [("B", 3)]


def test_2_1_a_write_starts_a_branch_where_its_parents_branch_runs_deeper(player):
    player.play("a")
    player.retry(reply="A2")
    player.play("b")
    player.step_to("A")
    assert not player.can_redo

    player.play("x")

    assert player.passage("x").branch.forked_from.text == "A"


def test_2_2_a_branch_that_loses_its_continuation_is_marked_and_the_shallowest_wins(player):
    player.play("a", "b", "c")
    player.undo()
    player.play("x")
    assert mark(player, "C") == player.passage("B").depth

    player.undo(2)
    player.play("y")

    assert mark(player, "C") == player.passage("A").depth
    assert mark(player, "X") == player.passage("B").depth
    assert mark(player, "Y") is None


def test_2_2_the_mark_clears_when_the_continuation_is_on_the_line_again(player):
    player.play("a")
    player.undo()
    player.play("x")

    player.go_to("A")

    assert (mark(player, "A"), mark(player, "X")) == (None, 1)


def test_2_3_retry_makes_a_branch_only_behind_the_tip_and_each_take_keeps_its_future(player):
    player.play("a")
    player.retry(reply="A2")
    assert branches(player) == 1
    player.play("b")

    player.retry("A2", reply="A3")

    assert branches(player) == 2
    takes = player.passage("a").children.order_by("take")
    assert list(takes.values_list("take", "text")) == [(1, "A"), (2, "A2"), (3, "A3")]
    player.step_to("A2")
    player.redo()
    assert player.transcript[-1] == "B"


def test_2_3_even_my_own_opening_can_be_retried(player):
    player.retry(reply="Dusk.")

    assert player.transcript == ["Dusk."]
    assert player.passage("Dusk.").parent == player.passage("Dawn.").parent


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize(
    "write",
    [
        lambda player: player.send("x", reply="New."),
        lambda player: player.carry_on(reply="New."),
        lambda player: player.retry(reply="New."),
        lambda player: player.rewrite("A", "New."),
        lambda player: player.adjust("New."),
    ],
    ids=["send", "continue", "retry", "rewrite", "adjust"],
)
def test_2_4_every_write_is_placed_by_one_rule(player, write, behind):
    player.play("a")
    if behind:
        player.play("b")
        player.undo()

    write(player)

    assert (player.transcript[-1], branches(player)) == ("New.", 2 if behind else 1)


@pytest.mark.parametrize(
    ("write", "follows", "turn"),
    [
        (lambda player: player.carry_on(reply="A"), ["A"], 2),
        (lambda player: player.retry(reply="A"), ["A"], 2),
        (lambda player: player.play("b"), ["b", "B"], 3),
    ],
    ids=["continue", "retry", "send"],
)
def test_2_4_an_unanswered_input_is_answered_or_followed(player, write, follows, turn):
    player.send("a")
    player.stop()

    write(player)

    assert player.transcript == ["Dawn.", "a", *follows]
    assert player.now.head.passage.turn == turn


def test_2_5_a_rewritten_input_gets_a_new_reply_and_the_old_keeps_its_future(player):
    player.play("a", "b")

    player.rewrite("a", "x", reply="X")

    assert player.transcript == ["Dawn.", "x", "X"]
    player.step_to("a")
    player.redo()
    assert player.transcript == ["Dawn.", "a", "A", "b", "B"]


def test_2_5_a_rewritten_narration_is_my_take_and_asks_for_no_reply(player):
    player.play("a")

    player.rewrite("A", "Mine.")

    take = player.now.head.passage
    assert (take.text, take.take, take.author) == ("Mine.", 2, player.story.owner)
    assert player.now.narration is None


def test_2_6_a_correction_keeps_what_follows_and_can_be_put_back(player):
    player.play("a", "b")

    player.correct("A", "Better.")
    assert player.transcript == ["Dawn.", "a", "Better.", "b", "B"]

    player.correct("Better.", player.passage("Better.").earlier_wordings.get().text)
    assert player.transcript == ["Dawn.", "a", "A", "b", "B"]
    wordings = player.passage("A").earlier_wordings.order_by("number")
    assert [wording.text for wording in wordings] == ["A", "Better."]


@pytest.mark.parametrize("unseen", ["undone", "kept"])
def test_2_7_correct_asks_when_unseen_story_continues(player, unseen):
    player.play("a", "b", "c")
    player.undo()
    if unseen == "kept":
        player.play("x")

    with pytest.raises(UnseenStory):
        player.correct("A", "Better.")
    assert "A" in player.transcript

    player.correct("A", "Better.", everywhere=True)
    player.go_to("C")
    assert "Better." in player.transcript


def test_2_7_correct_does_not_ask_about_lone_retries_or_earlier_forks(player):
    player.play("a", "b")
    player.retry("A", reply="A2")
    player.play("x")
    player.retry(reply="X2")

    player.correct("A2", "Better.")

    assert player.transcript == ["Dawn.", "a", "Better.", "x", "X2"]
