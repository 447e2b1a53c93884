import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory import chores
from memory.world import chips, recording, state
from memory.world import events as e
from memory.world.folding import MOST, Origin, State
from memory.world.models import Record, Snapshot
from memory.world.trackers import Tracker
from stories.history.change import Refused
from stories.models import Kind
from tests import prose
from tests.factories import build_story
from tests.memory.world.helpers import GOLD, Keeper


def test_a_value_reads_the_same_going_back_and_coming_forward(keeper):
    for _ in range(5):
        keeper.earn(10)

    back = [keeper.undo() or keeper.gold for _ in range(5)]
    forward = [keeper.redo() or keeper.gold for _ in range(5)]

    assert (back, forward) == ([40, 30, 20, 10, 0], [10, 20, 30, 40, 50])
    assert keeper.jobs() == []


def test_what_was_gained_on_an_abandoned_line_stays_there(keeper):
    keeper.earn(10)
    rich = keeper.earn(500)
    keeper.undo()
    keeper.earn(1)

    assert keeper.gold == 11
    keeper.go_to(rich)
    assert keeper.gold == 510


def test_retry_starts_from_the_state_before_the_turn(keeper):
    keeper.earn(10)
    keeper.earn(500)

    keeper.retry(reply="You gain 2 gold.")
    assert keeper.gold == 10
    keeper.read(changes={"Gold": 2})
    assert keeper.gold == 12


def test_a_failed_turn_and_a_failed_retry_change_no_state(keeper):
    keeper.earn(10)
    keeper.retry()
    keeper.fail(text="You gain 99 gold")
    assert keeper.gold == 10
    keeper.send("More.")
    keeper.fail(text="You gain 99 gold")
    assert (keeper.gold, keeper.jobs()) == (10, [])


def test_a_rewritten_narration_is_worked_out_again(keeper):
    old = keeper.turn("You take the sword.", took=["sword"])

    keeper.rewrite(old, "You take the spoon.")
    assert keeper.names("items") == []
    keeper.read(took=["spoon"])
    assert keeper.names("items") == ["spoon"]
    keeper.step_to(old)
    assert keeper.names("items") == ["sword"]


def test_a_corrected_narration_is_worked_out_again_however_old(keeper):
    old = keeper.turn("You take the sword.", took=["sword"])
    for _ in range(30):
        keeper.earn(1)

    keeper.correct(old, "You take the spoon.")
    chores.after_correction(old)
    assert keeper.names("items") == []
    assert keeper.read(took=["spoon"]) == old
    assert (keeper.names("items"), keeper.gold, keeper.jobs()) == (["spoon"], 30, [])


def test_a_correction_keeps_the_values_that_an_import_brought(keeper):
    passage = keeper.send("Look.", reply="You gain 5 glod.")
    recording.record(passage, [e.Set("gold", 5)])

    keeper.correct(passage, "You gain 5 gold.")
    chores.after_correction(passage)
    keeper.read(changes={"Gold": 5})

    assert keeper.gold == 5


def test_late_work_attaches_to_the_passage_that_it_read(keeper):
    first = keeper.send("Dig.", reply="You gain 7 gold.")
    keeper.jobs()[0].finish('{"changes": {"Gold": 7}}', cut=False)
    late = keeper.jobs()[0]
    keeper.retry(reply="You find nothing.")

    late.finish('"up"', cut=False)

    assert keeper.gold == 0
    keeper.step_to(first)
    assert keeper.gold == 7


def test_an_answer_about_an_earlier_wording_is_thrown_away(keeper):
    passage = keeper.send("Dig.", reply="You take the sword.")
    late = keeper.jobs()[0]
    keeper.correct(passage, "You leave the sword.")
    chores.after_correction(passage)

    late.finish('{"took": ["sword"]}', cut=False)

    assert "Pause the story" in keeper.jobs()[0].question


def test_an_adjustment_applies_after_earlier_events_however_late_they_come(keeper):
    passage = keeper.send("Dig.", reply="You gain 7 gold.")
    keeper.fix(e.Set("gold", 100))

    assert keeper.read(changes={"Gold": 7}) == passage
    assert keeper.gold == 100
    keeper.undo()
    assert keeper.gold == 7


def test_an_adjustment_that_changes_nothing_adds_no_turn(keeper):
    with pytest.raises(Refused):
        keeper.fix(e.Lost("crown"))
    assert keeper.transcript == ["The lamp is lit."]


def from_scratch(keeper, trackers):
    plain = State()
    for passage in keeper.now.line.passages():
        plain.narrations += passage.kind == Kind.NARRATION
        origin = Origin(passage.pk, passage.depth, passage.turn, passage.kind == Kind.ADJUSTMENT)
        for row in Record.objects.filter(pk=passage.pk):
            for event in e.decode(row.events):
                plain.apply(event, origin, trackers)
    return plain


@pytest.mark.parametrize("seed", range(3))
def test_a_late_event_refreshes_later_snapshots_on_every_storyline(keeper, monkeypatch, seed):
    monkeypatch.setattr(state, "EVERY", 3)
    dice, told, gold = random.Random(seed), [], GOLD
    for step in range(80):
        event = dice.choice([e.Changed("gold", step), e.Gained(f"{step % 4}"), e.Lost("1")])
        action = dice.choice(["play", "play", "late", "go", "fix", "bound"]) if told else "play"
        if action == "play":
            told.append(keeper.send("On.", reply=f"Step {step}."))
            recording.record(told[-1], [event])
        elif action == "late":
            recording.record(dice.choice(told), [event])
        elif action == "go":
            keeper.go_to(dice.choice(told))
        elif action == "fix":
            keeper.fix(e.Established(f"Fact {step}"))
        elif step % 3 == 0:
            keeper.track(gold := Tracker("gold", "Gold", most=dice.randrange(300)))
        assert keeper.world == from_scratch(keeper, {"gold": gold})
    assert Snapshot.objects.exists()


def piled_up(turns):
    keeper = Keeper(build_story(turns))
    keeper.track(GOLD)
    facts = prose.replies(1)
    Record.objects.bulk_create(
        Record(
            passage_id=pk,
            events=e.encode([e.Changed("gold", 1), e.Established(f"{pk} {next(facts)[:70]}")]),
        )
        for pk in keeper.story.passages.filter(kind=Kind.NARRATION).values_list("pk", flat=True)
    )
    keeper.track(GOLD)
    return keeper


def work_of(action):
    """The queries, and the steps that SQLite takes to answer them."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    with CaptureQueriesContext(connection) as queries:
        action()
    connection.connection.set_progress_handler(None, 0)
    return len(queries), len(steps)


def test_reading_costs_the_same_at_turn_10000_and_storage_grows_linearly(db):
    short, middle, long = piled_up(16), piled_up(1000), piled_up(10_000)
    assert long.gold == 9999
    assert len(long.world.facts) == MOST["facts"]

    def costs(keeper):
        line = keeper.now.line
        passages = line.run(line.depth - 10)
        actions = (lambda: state.at(line), lambda: chips.under(passages), keeper.jobs)
        return [work_of(action) for action in actions]

    for (queries, steps), (long_queries, long_steps) in zip(costs(short), costs(long), strict=True):
        assert long_queries == queries
        assert long_steps <= steps * 1.2 + 3

    def stored(keeper):
        rows = Snapshot.objects.filter(passage__story=keeper.story)
        return sum(map(len, rows.values_list("state", flat=True)))

    assert stored(long) < 12 * stored(middle)
    assert stored(long) / 10_000 < 700


def test_a_players_fact_outlasts_the_pile():
    world = State()
    world.apply(e.Established("Mine"), Origin(1, 1, 1, by_player=True), {})
    for number in range(500):
        world.apply(e.Established(f"Fact {number}"), Origin(2, 2, 2), {})
    assert "mine" in world.facts
    assert "fact 499" in world.facts
    assert "fact 0" not in world.facts


def test_moving_on_leaves_behind_whoever_the_story_does_not_show_again(keeper):
    keeper.turn("Ana and Bo wait in the inn.", place="inn", people=["Ana", "Bo"])
    keeper.turn("You reach the mill with Bo.", place="mill", people=["Bo"])
    assert [person.name for person in keeper.world.people.values() if person.present] == ["Bo"]
