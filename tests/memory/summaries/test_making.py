import json
import random

import pytest
from django.db import connection

from memory.recall.models import Memory
from memory.summaries import stretches
from stories.history.line import Line
from storyteller.narration.meter import Meter
from tests.memory.sitting import facts, telling


def spans(player, **filters):
    rows = player.story.summaries.filter(**filters).order_by("depth")
    return list(rows.values_list("first_turn", "turn"))


def test_stretches_cover_the_story_and_are_rolled_up(story_of):
    player = story_of(26)
    player.catch_up()

    assert spans(player, is_rollup=False) == [(n + 1, n + 4) for n in range(0, 24, 4)]
    assert spans(player, is_rollup=True) == [(1, 12), (1, 24)]
    assert facts(player.told()) == [f"f{n}x" for n in range(1, 25)]
    assert Memory.objects.filter(anchor=player.turn(8), text="Gull f5x.").exists()


@pytest.mark.parametrize("seed", range(4))
def test_stretches_are_the_same_found_from_either_end(story_of, seed):
    chance = random.Random(seed)
    lengths = [chance.choice([5, 300, 900, 2399, 8000]) for _ in range(60)]
    line = story_of(60, prose=["w" * length for length in lengths]).now.line
    forwards = [stretches.following(line, 0)]
    while found := stretches.following(line, forwards[-1].depth):
        forwards.append(found)

    for window in range(1, line.depth, 9):
        left = [s for s in forwards if s.first_depth < window]
        assert stretches.newest(line, window, 2) == left[-2:] + forwards[len(left) :]
        shorter = stretches.newest(Line(line.story_id, window), 1, 2)
        assert shorter == [s for s in forwards if s.depth <= window]


def test_a_job_holds_nothing_past_its_anchor(story_of):
    for job in story_of(30).catch_up():
        assert facts(job.alone)[-1] == f"f{job.anchor.turn}x"
        assert set(facts(job.question)) <= set(facts(job.alone))


def test_undo_hides_a_summary_and_redo_brings_it_back_with_no_job(story_of):
    player = story_of(26)
    player.catch_up()
    for turn in range(25, 0, -1):
        player.undo()
        assert player.due() == []
        assert len(facts(player.told())) == turn // 4 * 4
    player.redo(25)

    assert player.due() == []
    assert "f24x" in player.told()


def test_storylines_share_their_common_past_and_nothing_else(story_of):
    player = story_of(26)
    player.catch_up()
    first = player.turn(26)
    player.undo(12)
    player.tell(*range(115, 127))

    assert min(job.anchor.turn for job in player.catch_up()) == 16
    assert {"f14x", "f115x"} <= set(facts(player.told())) and "f15x" not in player.told()
    player.go_to(first)
    assert player.due() == []
    assert {"f14x", "f15x"} <= set(facts(player.told())) and "f115x" not in player.told()


def test_late_work_attaches_to_the_passage_that_it_read(story_of):
    player = story_of(5)
    (job,), first = player.due(), player.turn(5)
    player.undo(3)
    player.tell(103, 104, 105)
    player.answer(job)

    assert player.told() == ""
    player.go_to(first)
    assert "f4x" in player.told()


@pytest.mark.parametrize("change", ["corrected", "discarded", "done twice"])
def test_work_that_is_overtaken_changes_nothing(story_of, change):
    player = story_of(5)
    (job,) = player.due()
    if change == "corrected":
        player.correct(player.turn(2), telling(202))
    elif change == "discarded":
        player.undo(3)
        player.tell(103)
        player.discard(player.kept[0])
    else:
        player.due()[0].finish("", cut=False)
    player.answer(job)

    assert not player.story.summaries.exclude(text="").exists()
    assert not Memory.objects.exists()


@pytest.mark.parametrize("answer", ["", "{", "[1]", '{"summary": 4, "facts": {}}', "Once upon"])
def test_a_useless_answer_is_recorded_and_not_asked_for_again(story_of, answer):
    player = story_of(13)
    for _ in range(4):
        player.due()[0].finish(answer, cut=False)

    assert player.due() == []
    assert player.told() == ""
    assert sum("no text" in note.why for note in player.choice(25).left_out) == 3


@pytest.mark.parametrize("answer", ["", '{"summary": "Gull f1x. Gull f2x. Gu'])
def test_an_empty_or_cut_rollup_falls_back_on_its_own_notes(story_of, answer):
    player = story_of(13)
    for job in player.due():
        player.answer(job)
    player.due()[0].finish(answer, cut=bool(answer))

    assert {"f1x", "f5x", "f9x"} <= set(facts(player.summary(12, is_rollup=True).text))


def test_retries_and_failed_turns_complete_no_stretch(story_of):
    player = story_of(4)
    player.retry(reply=telling(104, 5000))
    assert player.due() == []
    player.send("I wait.")
    player.fail()
    player.adjust("It rains.")
    assert player.due() == []
    player.tell(5)
    assert len(player.due()) == 1


def test_correct_rebuilds_what_read_the_old_wording_and_flags_later_rollups(story_of):
    player = story_of(26)
    player.catch_up()
    first = player.turn(26)
    player.undo(12)
    player.tell(*range(115, 127))
    player.catch_up()

    player.correct(player.turn(14), telling(214))
    assert "f14x" not in player.told(33) and "f9x" in player.told(33)
    assert [job.anchor.turn for job in player.catch_up()] == [16]
    assert "f214x" in player.told(33)
    assert spans(player, flagged=True) == [(1, 24), (1, 24)]  # One on each storyline.
    player.go_to(first)
    assert [job.anchor.turn for job in player.catch_up()] == [16]


def test_correct_leaves_other_storylines_alone(story_of):
    player = story_of(13)
    player.catch_up()
    player.undo(4)
    player.tell(110)
    player.correct(player.turn(10), telling(210))

    assert not player.story.summaries.filter(flagged=True).exists()
    assert not player.story.summaries.filter(text="").exists()


@pytest.mark.parametrize(
    "sentence", ["Gull f{}x flies over the sea. ", "海鸥 f{}x 飞过了大海。", "f{}x wwww "]
)
def test_a_novel_as_the_opening_is_read_in_parts_that_fit_a_small_context(story_of, sentence):
    novel = "".join(sentence.format(n) for n in range(1500))
    player = story_of(1, prose=[novel])
    player.room, read = 1800, []
    while jobs := player.due():
        (job,) = jobs
        assert Meter().cost(job.alone) + job.max_tokens <= player.room
        read += facts(job.alone)
        job.finish(json.dumps({"summary": sentence.format(facts(job.alone)[0][1:-1])}), cut=False)

    assert len(set(read)) >= 1490  # With no sentences to end on, a part may end inside a word.
    assert "f0x" in player.choice(1, tail=500).chosen[0].text


def test_the_prompt_changes_only_when_the_window_moves(story_of):
    player = story_of(22)
    player.catch_up()
    before = [player.choice(depth).chosen for depth in range(2, 41)]
    player.tell(*range(23, 40))
    player.catch_up()

    assert [player.choice(depth).chosen for depth in range(2, 41)] == before
    assert player.choice(60).chosen != before[-1]


@pytest.mark.parametrize("budget", [20, 100, 450])
def test_the_part_in_the_prompt_stays_within_its_budget(story_of, budget):
    player = story_of(100)
    player.catch_up()
    player.story.summaries.filter(turn=88).update(text="海" * 5000)
    for depth in range(2, 199, 7):
        chosen = player.choice(depth, budget).chosen
        assert 0 < sum(Meter().cost(note.text) for note in chosen) <= budget


def test_a_gap_is_named(story_of):
    player = story_of(100)
    for _ in range(4):
        player.answer(player.due()[0])

    choice = player.choice(180)
    assert [note.label for note in choice.left_out] == ["Summary of turns 5 to 84"]
    assert "f88x" in choice.chosen[1].text


def test_looking_for_work_costs_the_same_at_any_length(story_of):
    def steps(turns):
        player, ticks = story_of(turns), []
        for _ in range(turns // 8):
            player.answer(player.due()[0])
        connection.connection.set_progress_handler(lambda: ticks.append(1), 10)
        assert player.due() and player.choice(turns * 2 - 20).chosen
        connection.connection.set_progress_handler(None, 0)
        return len(ticks)

    assert steps(1600) < steps(160) * 1.5
