"""Stories for tests and benchmarks: built in bulk, or played one command at a time."""

from contextlib import contextmanager
from itertools import count, cycle

from django.utils import timezone

from bundles.builder import Builder
from bundles.document import ROOT
from stories.history import correcting, moves, narrating, storylines, writing
from stories.history.carrying import plant
from stories.history.change import changing, command, current
from stories.models import Kind, Narration, Passage, SavePoint, Story
from storyteller.household.owner import owner


def new_story(opening="", **fields):
    story = Story(**{"title": "The Lighthouse", "owner": owner(), **fields})
    writing.begin(story, opening)
    return story


def build_story(turns, *, prose=None, inputs=None, forks=0, takes=1, takes_on=None, **fields):
    """The rows of `story_document`. `fields` are the story's."""
    built = story_document(turns, prose, inputs, forks, takes, takes_on)
    story = Story(**{"title": "The Lighthouse", "owner": owner(), **fields})
    plant(story, built.passages, built.branches, built.head)
    return Story.objects.get(pk=story.pk)


def story_document(turns, prose=None, inputs=None, forks=0, takes=1, takes_on=None):
    """What playing `turns` turns would leave, with the head at the tip.

    The opening is turn 1. It and the replies come from `prose`, and the player's moves from
    `inputs`: any iterables of strings, repeated if they run out. `forks` nested forks are spread
    evenly; at each, a turn was undone and another played. Turn `takes_on`, by default the last,
    has `takes` replies, and the last of them is read.
    """
    takes_on = takes_on or turns
    if not 0 <= forks < turns or (takes > 1 and not 1 < takes_on <= turns):
        raise ValueError("Forks and takes each need a turn after the opening.")
    prose = cycle(prose) if prose else (f"The tale goes on ({n})." for n in count(1))
    inputs = cycle(inputs) if inputs else (f"I press on ({n})." for n in count(1))
    tree = Builder()
    here = tree.add(ROOT, "opening", next(prose))
    tree.passages[here].by_player = True
    fork_turns = {turns - n * (turns - 1) // forks for n in range(forks)}
    start = ROOT
    for turn in range(2, turns + 1):
        if forked := turn in fork_turns:
            tip = tree.add(tree.add(here, "do", next(inputs)), "narration", next(prose))
            tree.passages[tip].read_depth = tree.depths[here]
            tree.storyline(start, left_at=timezone.now(), left_depth=tree.depths[here])
        move = tree.add(here, "do", next(inputs))
        start = move if forked else start
        for _ in range(takes if turn == takes_on else 1):
            here = tree.add(move, "narration", next(prose))
    return tree.story("The Lighthouse")


class Player:
    """Plays through the history API, and stands in for the narrator.

    A write that is given no `reply` leaves its narration running. A passage is named by its text,
    or given as it is.
    """

    def __init__(self, story=None, *, opening="The lamp is lit."):
        self.story = story or new_story(opening)
        self.last_change = None

    @property
    def now(self):
        return current(self.story.pk)

    @property
    def transcript(self):
        return list(self.now.line.passages().values_list("text", flat=True))

    @property
    def can_undo(self):
        return moves.can_undo(self.now)

    @property
    def can_redo(self):
        return moves.can_redo(self.now)

    @property
    def kept(self):
        return list(storylines.kept(self.story.pk))

    def passage(self, text):
        return text if isinstance(text, Passage) else self.story.passages.get(text=text)

    @contextmanager
    def command(self, version=None):
        version = self.now.head.version if version is None else version
        with command(self.story.pk, version, self.story.owner) as change:
            self.last_change = change
            yield change

    def do(self, action, *args, reply=None, **options):
        """Call a history function as one command."""
        with self.command() as change:
            result = action(change, *args, **options)
        return result if reply is None else self.accept(reply)

    def send(self, text, reply=None, kind=Kind.DO):
        return self.do(writing.send, kind, text, reply=reply)

    def play(self, *names):
        """One turn for each name: the input "a" gets the reply "A"."""
        for name in names:
            self.send(name, reply=name.upper())

    def carry_on(self, reply=None):
        return self.do(writing.carry_on, reply=reply)

    def adjust(self, text):
        return self.do(writing.adjust, text)

    def retry(self, passage=None, reply=None):
        if passage is None:
            return self.do(writing.retry_latest, reply=reply)
        return self.do(writing.retry, self.passage(passage), reply=reply)

    def rewrite(self, passage, text, reply=None):
        return self.do(writing.rewrite, self.passage(passage), text, reply=reply)

    def correct(self, passage, text, *, everywhere=False):
        return self.do(correcting.correct, self.passage(passage), text, everywhere=everywhere)

    def undo(self, times=1):
        for _ in range(times):
            self.do(moves.undo)

    def redo(self, times=1):
        for _ in range(times):
            self.do(moves.redo)

    def go_to(self, passage):
        self.do(moves.go_to, self.passage(passage))

    def step_to(self, take):
        take = self.passage(take)
        self.do(moves.step_to_take, take.parent_id, take.take)

    def save_point(self, name, passage=None):
        passage = self.passage(passage or self.now.head.passage)
        return SavePoint.objects.create(story=self.story, passage=passage, name=name)

    def restore(self, save_point):
        self.go_to(Passage.objects.get(save_points=save_point))

    def reopen(self, branch):
        self.do(moves.reopen, branch)

    def discard(self, branch):
        self.do(storylines.discard, branch)

    def keep(self):
        return self.do(narrating.keep)

    def drop(self):
        self.do(narrating.drop)

    def stop(self):
        return self.do(narrating.stop, self.now.narration.pk)

    # The narrator's side.

    def stream(self, text):
        Narration.objects.filter(head=self.story.pk).update(text=text)

    def accept(self, text):
        return self._land(narrating.accept, text)

    def fail(self, cause="The model is down.", text=""):
        self._land(narrating.fail, cause, text)

    def _land(self, action, *args):
        with changing(self.story.pk) as change:
            self.last_change = change
            return action(change, change.narration.pk, *args)
