"""Random commands, played on the database and on the plain model, must leave the same story.

For a long run with a fresh seed, set RANDOM_PLAY_GAMES to the number of games.
"""

import os
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from stories.history import line, moves, narrating, storylines, writing
from stories.history.change import Refused, Stale
from stories.models import Kind
from tests.factories import Player
from tests.stories.agreement import Agreement
from tests.stories.plain_model import INPUTS, No, PlainStory

GAMES = int(os.environ.get("RANDOM_PLAY_GAMES", 0))

picks = st.integers(0, 59)
# Most narrations are accepted, so that stories grow deep enough to be interesting.
endings = st.sampled_from(
    ["accept"] * 6 + ["cut", "cut", "hang", "hang silent", "stop", "fail", "fail silent", "blank"]
)


def pick(options, number):
    return options[-1 - number % len(options)]


class Game(Agreement):
    @initialize(opening=st.booleans(), turns=st.integers(0, 4))
    def begin(self, opening, turns):
        self.texts = (f"p{number}" for number in count())
        self.plain = PlainStory()
        self.player = Player(opening="opening" if opening else "")
        self.passages = self.player.story.passages
        self.version = 0
        self.screen = []
        if opening:
            self.plain.write("opening", "opening")
        for _ in range(turns):
            self.send("do", "accept")

    def both(self, plain, real, *, command=True):
        """Play one step on each side. Returns whether the rules allowed it."""
        try:
            plain()
        except No:
            with pytest.raises(Refused):
                real()
            return False
        real()
        self.version += command
        self.check_redraw()
        return True

    def check_redraw(self):
        """A view that redraws only from where it is told must end up right."""
        change = self.player.last_change
        shown = line.with_takes(change.line.passages())
        before, self.screen = self.screen, list(shown.values_list("text", "takes"))
        assert self.screen == [(node.text, len(node.parent.takes)) for node in self.plain.shown]
        if before:
            untouched = slice(change.redraw_from and change.redraw_from - 1)
            assert self.screen[untouched] == before[untouched]

    def branch(self, run):
        return self.player.passage(self.plain.runs[run][0].text).branch

    # Writing

    def narrate(self, ending):
        plain, player = self.plain, self.player
        if not plain.running:
            return
        words = {"hang silent": "", "fail silent": "", "blank": " \n"}.get(ending)
        words = next(self.texts) if words is None else words
        if ending in ("accept", "blank"):
            self.both(lambda: plain.accept(words), lambda: player.accept(words), command=False)
        elif ending.startswith("fail"):
            self.both(lambda: plain.fail(words), lambda: player.fail(text=words), command=False)
        else:
            plain.asked.words = words
            player.stream(words)
            if ending == "stop":
                self.both(plain.stop, player.stop)
            elif ending == "cut":
                self.both(plain.undo, player.undo)

    @precondition(lambda self: self.plain.running)
    @rule(ending=endings)
    def the_narrator_goes_on(self, ending):
        self.narrate(ending)

    def write(self, plain, real, ending):
        self.both(plain, real)
        self.narrate(ending)

    @rule(kind=st.sampled_from(INPUTS), ending=endings)
    def send(self, kind, ending):
        text = next(self.texts)
        self.write(
            lambda: self.plain.write(kind, text),
            lambda: self.player.send(text, kind=Kind(kind)),
            ending,
        )

    @rule(ending=endings)
    def carry_on(self, ending):
        self.write(self.plain.carry_on, self.player.carry_on, ending)

    @rule(ending=endings)
    def retry(self, ending):
        self.write(self.plain.retry, self.player.retry, ending)

    @precondition(lambda self: self.plain.shown)
    @rule(number=picks, ending=endings)
    def retry_from(self, number, ending):
        node = pick(self.plain.shown, number)
        self.write(lambda: self.plain.retry(node), lambda: self.player.retry(node.text), ending)

    @precondition(lambda self: self.plain.shown)
    @rule(number=picks, ending=endings)
    def rewrite(self, number, ending):
        node, text = pick(self.plain.shown, number), next(self.texts)
        self.write(
            lambda: self.plain.write(node.kind, text, node),
            lambda: self.player.rewrite(node.text, text),
            ending,
        )

    @precondition(lambda self: self.plain.shown)
    @rule(number=picks, everywhere=st.booleans())
    def correct(self, number, everywhere):
        node, new = pick(self.plain.shown, number), next(self.texts)
        old = node.text
        self.both(
            lambda: self.plain.correct(node, new, everywhere),
            lambda: self.player.correct(old, new, everywhere=everywhere),
        )

    @rule()
    def adjust(self):
        text = next(self.texts)
        self.both(lambda: self.plain.write("adjustment", text), lambda: self.player.adjust(text))

    @precondition(lambda self: self.plain.asked)
    @rule(choice=st.sampled_from(["keep", "drop"]))
    def settle_a_failure(self, choice):
        self.both(getattr(self.plain, choice), getattr(self.player, choice))

    # Moving

    @rule(times=st.integers(1, 3))
    def undo(self, times):
        for _ in range(times):
            self.both(self.plain.undo, self.player.undo)

    @rule()
    def redo(self):
        self.both(self.plain.redo, self.player.redo)

    def steppable(self):
        return [
            t
            for n in self.plain.head.path
            if len(n.takes) > 1 or n is self.plain.head
            for t in n.takes
        ]

    @precondition(steppable)
    @rule(number=picks)
    def step_to_a_take(self, number):
        self.step_to(pick(self.steppable(), number))

    def step_to(self, take):
        self.both(lambda: self.plain.step_to(take), lambda: self.player.step_to(take.text))

    @precondition(lambda self: self.plain.shown)
    @rule(number=picks)
    def save_point(self, number):
        node, name = pick(self.plain.shown, number), next(self.texts)
        self.plain.save_points.append((name, node))
        self.player.save_point(name, node.text)

    @precondition(lambda self: self.plain.save_points)
    @rule(number=picks)
    def restore(self, number):
        name, node = pick(self.plain.save_points, number)
        point = self.player.story.save_points.get(name=name)
        self.both(lambda: self.plain.go_to(node), lambda: self.player.restore(point))

    @precondition(lambda self: self.plain.root.takes)
    @rule(number=picks)
    def go_anywhere(self, number):
        node = pick(self.plain.root.family[1:], number)
        self.both(lambda: self.plain.go_to(node), lambda: self.player.go_to(node.text))

    @precondition(lambda self: self.plain.kept)
    @rule(number=picks)
    def reopen(self, number):
        run = pick(self.plain.kept, number)
        branch = self.branch(run)
        self.both(lambda: self.plain.reopen(run), lambda: self.player.reopen(branch))

    @precondition(lambda self: self.plain.kept)
    @rule(number=picks)
    def discard(self, number):
        run = pick(self.plain.kept, number)
        branch, lost = self.branch(run), self.plain.loss(run)
        loss = storylines.loss_of(branch)
        assert {passage.text for passage in loss.passages} == {node.text for node in lost}
        assert {point.name for point in loss.save_points} == {
            name for name, node in self.plain.save_points if node in lost
        }
        assert not lost & set(self.plain.line)
        self.both(lambda: self.plain.discard(run), lambda: self.player.discard(branch))

    # Chance alone seldom puts these steps together in a short run.

    @rule(back=st.integers(1, 3), ending=endings, number=picks)
    def try_another_way_and_discard_one(self, back, ending, number):
        self.undo(back)
        self.send("do", ending)
        if self.plain.kept:
            self.discard(number)

    @rule(number=picks)
    def retry_and_then_correct(self, number):
        self.retry("accept")
        if self.plain.shown:
            self.correct(number, everywhere=False)

    @precondition(lambda self: self.version)
    @rule(action=st.sampled_from([moves.undo, moves.redo, writing.carry_on]))
    def a_second_tab_is_behind(self, action):
        with pytest.raises(Stale), self.player.command(self.version - 1) as change:
            action(change)
        with pytest.raises(Stale):
            self.player.do(narrating.stop, 0)

    @precondition(lambda self: self.plain.root.takes)
    @rule(number=picks)
    def any_passage_can_be_reached_with_redo_and_the_stepper(self, number):
        goal = pick(self.plain.root.family[1:], number)
        for node in goal.path[1:]:
            if self.plain.head is node.parent and node.parent.last_read:
                self.redo()
            if node not in self.plain.shown:
                self.step_to(node)
        assert goal.text in self.player.transcript


@pytest.mark.django_db
def test_random_play_follows_the_rules():
    options = settings(
        max_examples=GAMES or 18,
        stateful_step_count=50,
        derandomize=not GAMES,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # Shrinking takes minutes, so it is left to the long run.
        phases=[Phase.generate, Phase.shrink] if GAMES else [Phase.generate],
    )
    run_state_machine_as_test(Game, settings=options)
