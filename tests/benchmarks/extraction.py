"""How right are the world events that a real model yields?

    python -m tests.benchmarks.extraction SIZE [--set dev] [--seconds 200]

Each story in extraction_data/ is played turn by turn, and the product asks its own questions on
the story's own prompt. Answers are kept, so a run that is out of time resumes where it stopped.

After each move (>) and its narration comes a line of labels (=). A label is a kind of event and
words, any of which must be in its name. One marked ? is true, but not counted in recall. A label
with no words says why nothing happens. An event that matches no label is wrong.
"""

import argparse
import asyncio
import hashlib
import json
import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    django.setup()

from django.core.management import call_command

from memory.world import events as e
from memory.world import recording
from memory.world.chores import Reading
from memory.world.models import Record, World
from memory.world.trackers import Tracker
from stories.history.change import current
from storyteller import engines
from storyteller.household.narrator import Narrator
from storyteller.narration import asking, prompt
from storyteller.narration.fitting import build_and_keep
from storyteller.narration.model import model_for
from storyteller.narration.replies import tidy
from tests.factories import Player
from tests.real_models import CACHE, cached

DATA = Path(__file__).with_name("extraction_data")
STARTS = {"gained": e.Gained, "met": e.Met, "opened": e.Opened}


@dataclass(frozen=True)
class Label:
    kind: str
    words: str
    required: bool

    def matches(self, event):
        if isinstance(event, e.Changed):
            name = f"{event.tracker} {'+' if event.by > 0 else '-'}"
        else:
            name = getattr(event, "name", "")
        kind = "lost" if isinstance(event, e.Given) else type(event).__name__.lower()
        return kind == self.kind and any(w in name.casefold() for w in self.words.split("/"))


def stories(name):
    """For each: a player at its opening, and its turns."""
    for story in (DATA / f"{name}.txt").read_text().split("\nstory: ")[1:]:
        given = dict(re.findall(r"^(start|trackers|opening): (.*)", story, re.MULTILINE))
        player = Player(opening=given["opening"])
        names = filter(None, given.get("trackers", "").split("; "))
        recording.define(World.of(player.story.pk), [Tracker(n, n, initial=50) for n in names])
        start = re.findall(r"(\w+) ([^;]+)", given.get("start", ""))
        recording.record(player.now.head.passage, [STARTS[kind](what) for kind, what in start])
        turns = re.findall(r"^> (.*)\n(.*)\n= (.*)", story, re.MULTILINE)
        yield player, [(move, text, _labels(labels)) for move, text, labels in turns]


def _labels(line):
    found = re.findall(r"(\??)(\w+) ([^;]+)", line)
    return [Label(kind, words, not optional) for optional, kind, words in found]


class Answers:
    """The model's raw answers, by the exact request."""

    def __init__(self, size, seconds):
        self.path = CACHE / "extraction" / f"{size}.json"
        self.kept = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.deadline = time.monotonic() + seconds

    async def to(self, question):
        key = hashlib.sha256(repr(question.request).encode()).hexdigest()
        if key not in self.kept:
            if time.monotonic() > self.deadline:
                raise TimeoutError
            text, finish = await question.model.answer(question.request)
            self.kept[key] = tidy(text), finish.cut
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(self.kept))
        return self.kept[key]


async def read(passage, narrator, answers, verbose):
    model = model_for(narrator.choice)
    while True:
        built = build_and_keep(prompt.Ask(passage, narrator, model.context, ahead=True))
        head = current(passage.story_id).head
        question, _ = asking.next_question(head, built, model, None, may_wipe=True, is_open=True)
        if question is None:
            return Record.objects.get(pk=passage.pk)
        text, cut = '""', False  # Other chores are not measured here.
        if isinstance(question.job, Reading):
            assert question.follows_story
            text, cut = await answers.to(question)
            if verbose:
                print("   ", question.job.question[-40:].split("\n")[-1], *text.split())
        question.job.finish(text, cut=cut)


def score(record, labels, counts):
    """Count what a passage yielded, and return it with its marks."""
    marked, required = [], [label for label in labels if label.required]
    counts.update(passages=1, true=len(required))
    for how, stored in (("applied", record.events), ("suggested", record.suggestions)):
        found = e.decode(stored)
        for event in found:
            right = any(label.matches(event) for label in labels)
            counts.update({how: 1, f"{how} right": right})
            marked.append(f"{how} {'right' if right else 'WRONG'}: {event}")
        missed = [label for label in required if not any(map(label.matches, found))]
        counts[f"{how} found"] += len(required) - len(missed)
        required = missed
    return marked + [f"missed: {label.kind} {label.words}" for label in required]


async def measure(size, name, seconds, verbose):
    choice = engines.Choice(engines.Kind.BUILT_IN, str(cached(size)))
    narrator = Narrator(choice, 200, engines.Sampling(), None, None)
    answers, counts = Answers(size, seconds), Counter()
    try:
        for player, turns in stories(name):
            for move, text, labels in turns:
                record = await read(player.send(move, reply=text), narrator, answers, verbose)
                marked = score(record, labels, counts)
                if verbose:
                    print(text, *marked, sep="\n  ", end="\n\n", flush=True)
    except TimeoutError:
        print("Out of time. These figures are partial: run it again to go on.")
    finally:
        await engines.shut_down()
    print(f"{size}, {name}: {counts['passages']} passages, {counts['true']} true events")
    for how in ("applied", "suggested"):
        right = f"{counts[f'{how} right']} of {counts[how]} right"
        print(f"  {how}: {right}; {counts[f'{how} found']} of the {counts['true']} true events")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.extraction")
    parser.add_argument("size", help="small is SmolLM2-360M, and medium is 1.7B")
    parser.add_argument("--set", choices=["held_out", "dev"], default="held_out")
    parser.add_argument("--seconds", type=float, default=float("inf"))
    parser.add_argument("--verbose", action="store_true")
    given = parser.parse_args()
    call_command("migrate", verbosity=0)
    asyncio.run(measure(given.size, given.set, given.seconds, given.verbose))
