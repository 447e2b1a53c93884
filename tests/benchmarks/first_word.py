"""The first word on a real model, beside the baseline on the same model in the same run."""

import asyncio
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, aclosing
from dataclasses import dataclass
from statistics import median

from django.conf import settings

from storyteller import engines
from storyteller.engines import Choice, Kind, Message, Request
from storyteller.household.models import DEFAULT_REPLY_LENGTH
from storyteller.narration.models import PromptRecord
from storyteller.narration.parts import messages
from storyteller.narration.records import recorded
from tests.benchmarks.baseline import share_carried, sliding
from tests.benchmarks.stage import choose, heading, moves, seconds, show, stage, voyage
from tests.device import Device
from tests.real_models import OLLAMA_NAMES, Ollama, link_built_in

TYPED_TURNS = 7
# Its waits are of several kinds, so the median needs a few rounds of questions and window moves.
AT_ONCE_TURNS = 18
BASELINE_TURNS = 3


@dataclass
class Turn:
    wait: float
    record: PromptRecord

    @property
    def parts(self):
        return recorded(self.record)[0]

    @property
    def window(self):
        return next(part.passage_id for part in self.parts if part.wording)


def run(kind, seed=1):
    with ExitStack() as stack:
        server, _ = stack.enter_context(stage())
        device = stack.enter_context(Device(server.url, voyage(100, seed), patience=900))
        device.rested()  # The stand-in has now summarised the story's past.
        choice = _choose(kind, stack)
        device.type("")
        device.rested(pause=0.25)
        player = _Player(device, seed)
        typed = player.through_a_window_move(player.after_read_ahead, TYPED_TURNS)
        retries = [player.retry() for _ in range(3)]
        at_once = player.through_a_window_move(player.at_once, AT_ONCE_TURNS)
        server.stop()
        baseline = _baseline(choice, typed + at_once)
        alone = _input_alone(choice, typed)

    heading(f"The first word: {kind}, SmolLM2-135M, a context of {choice.context}")
    show("Baseline", f"{baseline:.1f} s (median of {BASELINE_TURNS})")
    for figure, turns, target in (
        ("After read-ahead", typed, "40×, both"),
        ("Sent at once", at_once, "10×, the median"),
        ("Retry", retries, "40×"),
    ):
        waits = [turn.wait for turn in turns]
        middle, worst = median(waits), max(waits)
        value = f"{middle:.2f} s, {baseline / middle:.0f}×; {worst:.2f} s, {baseline / worst:.0f}×"
        show(f"{figure}: median; worst of {len(turns)}", value, target)
    value = f"{median(alone):.2f}×; {max(alone):.2f}×"
    show(f"Against the input alone: median; worst of {len(alone)}", value, "at most 2×")
    share = share_carried([turn.record for turn in typed + at_once], DEFAULT_REPLY_LENGTH)
    show("Story carried, of the baseline's", f"{share:.0%}", "at least 75%")


def _choose(kind, stack):
    if kind == Kind.OLLAMA:
        choice, embedder = stack.enter_context(Ollama()).choice(), OLLAMA_NAMES["minilm"]
    else:
        link_built_in(settings.HOME)
        stack.callback(lambda: asyncio.run(engines.shut_down()))
        choice, embedder = Choice(Kind.BUILT_IN, "tiny"), engines.EMBEDDER.name
    choose(
        kind=kind,
        url=choice.url,
        model=choice.model,
        embedding_kind=kind,
        embedding_url=choice.url,
        embedding_model=embedder,
    )
    return choice


class _Player:
    def __init__(self, device, seed):
        self.device, self.moves = device, moves(seed + 100)

    def through_a_window_move(self, play, least):
        turns = []
        while len(turns) < least or turns[0].window == turns[-1].window:
            turns.append(play())
        return turns

    def after_read_ahead(self):
        move = next(self.moves)
        self.device.rested(pause=0.25)
        self.device.type(move)  # As the page does, at each pause in typing.
        self.device.rested(pause=0.25)
        return self._timed("send", kind="do", text=move)

    def at_once(self):
        return self._timed("send", kind="do", text=next(self.moves))

    def retry(self):
        self.device.rested(pause=0.25)
        return self._timed("retry")

    def _timed(self, command, **fields):
        device = self.device
        wait = seconds(lambda: (device.do(command, **fields), device.first_word()))
        device.landed()
        device.type("")
        record = PromptRecord.objects.filter(passage=device.story.passages.latest("pk")).first()
        unread = record and max(record.prompt_tokens - record.cached_tokens, 0)
        print(f"    {command}: {wait:.2f} s, for about {unread} tokens", file=sys.stderr)
        # A model this small sometimes has nothing to say, and then there is no first word to time.
        return Turn(wait, record) if record else self._timed("retry")


def _baseline(choice, turns):
    sample = turns[:: len(turns) // BASELINE_TURNS][:BASELINE_TURNS]
    prompts = [messages(sliding(turn.record, DEFAULT_REPLY_LENGTH)) for turn in sample]
    # It starts as any later turn would: with the model loaded, and the system message read.
    _first_word(choice, [prompts[0][0], Message("user", ">")])
    return median(_first_word(choice, prompt) for prompt in prompts)


def _input_alone(choice, turns):
    """Each wait over the model's own, asked directly, when it has read all but the input."""
    by_window = defaultdict(list)
    for turn in turns:
        by_window[turn.window].append(turn)
    ratios = []
    for turn in max(by_window.values(), key=len):
        parts = turn.parts
        move = max(index for index, part in enumerate(parts) if part.wording)
        _first_word(choice, messages(parts[:move]))
        ratios.append(turn.wait / _first_word(choice, messages(parts)))
    return ratios


def _first_word(choice, prompt):
    async def ask():
        began = time.perf_counter()
        async with aclosing(engines.engine_for(choice).chat(Request(prompt, 1))) as stream:
            await anext(stream)
        return time.perf_counter() - began

    return asyncio.run(ask())
