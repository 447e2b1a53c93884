import json
from itertools import count

import pytest

from memory.scene import Start
from memory.summaries import chores
from memory.summaries.notes import story_so_far
from storyteller.narration.meter import Meter
from tests.factories import Player, build_story
from tests.memory.sitting import facts, telling


class Teller(Player):
    """A player whose story gets summaries when the test says so, and with no model."""

    room = 3600

    def due(self, window_depth=None):
        line = self.now.line
        window_depth = window_depth or max(line.depth - 20, 1)
        return list(chores.due(line, window_depth, self.room, Meter().cost))

    def answer(self, job):
        seen = [f"Gull {fact}." for fact in facts(job.alone)]
        job.finish(json.dumps({"summary": " ".join(seen), "facts": seen[:1]}), cut=False)

    def catch_up(self):
        done = []
        while jobs := self.due():
            self.answer(jobs[0])
            done.append(jobs[0])
            assert len(done) < 100
        return done

    def choice(self, depth, budget=450, tail=None):
        return story_so_far(self.now.line, Start(depth, tail), budget, Meter().cost)

    def told(self, depth=None, budget=10_000):
        chosen = self.choice(depth or self.now.line.depth, budget).chosen
        return " ".join(note.text for note in chosen)

    def turn(self, number):
        return self.now.line.at(number * 2 - 1)

    def tell(self, *numbers):
        for number in numbers:
            self.send("I wait.", reply=telling(number))

    def correct(self, passage, text):
        super().correct(passage, text, everywhere=True)
        chores.after_correction(passage)

    def summary(self, turn, *, is_rollup=False):
        return self.story.summaries.get(turn=turn, is_rollup=is_rollup, anchor__step__isnull=False)

    def post(self, client, summary, action="", **fields):
        summary.refresh_from_db()
        url = f"/stories/{self.story.pk}/summaries/{summary.pk}/{action}"
        return client.post(url, {"version": summary.version} | fields)


@pytest.fixture
def story_of(db):
    """Turn N holds the fact `fNx`, and by default every fourth turn ends a stretch."""

    def make(turns, **options):
        options.setdefault("prose", (telling(n, 599) for n in count(1)))
        return Teller(build_story(turns, inputs=["?"], **options))

    return make
