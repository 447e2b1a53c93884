"""How often an old fact reaches the prompt, what ordinary moves cost, and how long recall takes.

python -m tests.benchmarks.recall [facts] [tuning] [time]
"""

import argparse
import asyncio
import random
import statistics
import time
from contextlib import contextmanager, nullcontext
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from django.conf import settings
from django.db import connection, transaction

from memory.recall import chores, embedding, notes, search, words
from memory.scene import Vector
from storyteller import engines
from storyteller.engines import Choice, Kind, Sampling
from storyteller.household.narrator import Narrator
from storyteller.narration.prompt import Ask, build
from tests import prose
from tests.benchmarks.stage import heading, machine
from tests.factories import Player, build_story
from tests.real_models import link_built_in

TURNS = 1000
MOVES = 100
SEEDS = {"tuning": 1, "more_tuning": 1, "held_out": 2}
# At this context, recall's share of a turn's notes is just under 300 tokens.
NARRATOR = Narrator(Choice(Kind.BUILT_IN, "tiny", context=4096), 300, Sampling(), None, None)
MINILM = Choice(Kind.BUILT_IN, engines.EMBEDDER.name)

known = {}


def embed(texts):
    async def ask(new):
        try:
            return await engines.embedder_for(MINILM).embed(new)
        finally:
            await engines.shut_down()

    if new := sorted(set(texts) - known.keys(), key=len):
        link_built_in(settings.HOME, "minilm")
        known.update(zip(new, asyncio.run(ask(new)), strict=True))
    return [known[text] for text in texts]


def facts(name):
    lines = Path(__file__).with_name(f"recall_{name}.txt").read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def planted(name):
    """Replies with each fact between two sentences of one, all long before the window."""
    chance = random.Random(SEEDS[name])
    replies = list(islice(prose.replies(SEEDS[name]), TURNS))
    for turn, (fact, _) in zip(chance.sample(range(TURNS - 50), 100), facts(name), strict=True):
        text = replies[turn]
        at = chance.choice([0, *(i + 2 for i in range(len(text)) if text.startswith(". ", i))])
        replies[turn] = f"{text[:at]}{fact} {text[at:]}"
    return replies


def index(story):
    """Returns the seconds that each step took."""
    steps, more = [], True
    while more:
        began = time.perf_counter()
        more = chores.index(story.pk)
        steps.append(time.perf_counter() - began)
    return steps


def embed_story(story):
    with patch.object(embedding, "PIECES_A_BATCH", 10_000):
        while batch := chores.unembedded(story.pk, MINILM.model):
            batch.finish(embed(batch.texts))


@contextmanager
def sent(story, move, *, vectors=True):
    """What the prompt builder is given at Send. The story is left as it was."""
    vector = Vector(MINILM.model, embed([words.gist(move)])[0]) if vectors else None
    with transaction.atomic():
        player = Player(story)
        player.send(move)
        yield Ask(player.now.head.passage, NARRATOR, NARRATOR.choice.context, vector=vector)
        transaction.set_rollback(True)


def recalled(story, move, vectors):
    """The whole prompt, and the tokens that recall added to it."""
    with sent(story, move, vectors=vectors) as ask:
        prompt = build(ask)
    added = [part.text for part in prompt.parts if part.label.startswith("Recalled")]
    return "".join(m.content for m in prompt.messages), sum(map(prompt.meter.cost, added))


def prepare(name):
    story = build_story(TURNS, prose=planted(name), inputs=prose.moves(SEEDS[name]))
    index(story)
    embed_story(story)
    moves = list(islice(prose.moves(SEEDS[name] + 10), MOVES))
    embed([words.gist(move) for move in (*moves, *(question for _, question in facts(name)))])
    return story, moves


def ignoring_matches(*arguments, by_words=search._by_words):
    """The terms weigh as much, so a question is still one, but no piece has them."""
    return [], {"": sum(by_words(*arguments)[1].values())}


def measure_facts(name):
    story, moves = prepare(name)
    heading(f"Recall of 100 facts in {TURNS:,} turns, {name.replace('_', '-')} set")
    no_words = patch.object(search, "_by_words", ignoring_matches)
    for label, vectors, setting in (
        ("Keywords and vectors", True, nullcontext()),
        ("Keywords alone", False, nullcontext()),
        ("Vectors alone", True, no_words),
    ):
        with setting:
            asked = [(fact, *recalled(story, question, vectors)) for fact, question in facts(name)]
            ordinary = [recalled(story, move, vectors)[1] for move in moves]
        tokens = [tokens for *_, tokens in asked]
        print(
            f"{label:22}{sum(fact in prompt for fact, prompt, _ in asked):4}% reach the prompt. "
            f"Tokens: {statistics.mean(tokens):.0f} a question (at most {max(tokens)}), "
            f"{statistics.mean(ordinary):.0f} an ordinary move."
        )
        hard = [
            fact in prompt
            for (fact, prompt, _), (_, question) in zip(asked, facts(name), strict=True)
            if not set(words.terms(fact)) & set(words.terms(question))
        ]
        print(f"{'':22}{sum(hard):4} of the {len(hard)} that share no word with their question.")


def measure_time(turns):
    """The long story repeats the short one, so that it has real vectors without hours of work."""
    story = build_story(turns, prose=cycle(planted("held_out")), inputs=prose.moves(2))
    before = stored()
    steps = index(story)
    embed_story(story)
    moves = [*islice(prose.moves(3), 30), *(question for _, question in facts("held_out")[:30])]
    embed([words.gist(move) for move in moves])
    times, work, choose = [], [], notes.choose

    def timed(scene):
        began, used = time.perf_counter(), time.thread_time()
        choice = choose(scene)
        work.append((time.thread_time() - used) * 1000)
        times.append((time.perf_counter() - began) * 1000)
        return choice

    with patch.object(notes, "choose", timed):
        for move in moves:
            recalled(story, move, vectors=True)
    heading(f"Recall at {turns:,} turns")
    print(f"Recall time: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")
    print(f"Of which processor time: median {statistics.median(work):.1f} ms")
    print(f"Indexing: {sum(steps):.1f} s, in steps of {statistics.median(steps) * 1000:.0f} ms")
    print(f"Index and vectors: {(stored() - before) / turns / 1024:.1f} KB a turn")


def stored():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return cursor.fetchone()[0]


PARTS = {
    "facts": lambda: measure_facts("held_out"),
    "tuning": lambda: [measure_facts(name) for name in ("tuning", "more_tuning")],
    "time": lambda: [measure_time(turns) for turns in (10_000, 100_000)],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.recall")
    parser.add_argument("parts", nargs="*", help="facts, tuning or time (default: facts and time)")
    chosen = parser.parse_args().parts or ["facts", "time"]
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    print(machine())
    for part in chosen:
        PARTS[part]()
