"""A model as we use it: its place in a queue, and what it has just read."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

from storyteller.engines import engine_for
from storyteller.engines.protocol import (
    Choice,
    EngineError,
    Finish,
    Kind,
    Message,
    Overflow,
    Request,
)
from storyteller.narration.parts import first_characters, length, shared_length
from storyteller.narration.queue import Queue
from storyteller.narration.squares import square
from storyteller.narration.wording import MOVE
from storyteller.options import Vision

# Ollama cannot be interrupted while it reads, so one slice is the longest that a narration waits.
SLICE_SECONDS = 1.5
LEAST_SLICE = 300  # Characters.
CONTEXT_STEP = 256  # Contexts come in multiples of this, and a server's own cap on replies doesn't.

_queues: defaultdict[str, Queue] = defaultdict(Queue)
_models: dict[Choice, Model] = {}


def model_for(choice: Choice) -> Model:
    if choice not in _models:
        _models[choice] = Model(choice)
    return _models[choice]


def forget_models() -> None:
    _models.clear()
    _queues.clear()


class Model:
    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.engine = engine_for(choice)
        self.queue = _queues[self.engine.server]
        self.context = choice.context  # Until the server says that it has less.
        self.has_read: Sequence[Message] = ()
        self.reading_speed = 0.0  # Characters a second.
        self.is_asked = False  # Whether it can see. Only a story with pictures needs to know.
        self.can_see: bool | None = None

    async def ask_if_it_sees(self) -> None:
        self.can_see, self.is_asked = await self.engine.sees(), True

    def sees(self, vision: Vision) -> bool | None:
        """None until its server is asked. The setting decides only where that does not say."""
        if vision == Vision.NEVER:
            return False
        if not self.is_asked:
            return None
        return vision == Vision.TRUSTED if self.can_see is None else self.can_see

    def already_read(self, prompt: Sequence[Message]) -> list[Message]:
        return first_characters(prompt, shared_length(prompt, self.has_read))

    def unread(self, prompt: Sequence[Message]) -> int:
        return length(prompt) - shared_length(prompt, self.has_read)

    def was_sent(self, prompt: Sequence[Message]) -> bool:
        """Whether all but the closing cue was in the last prompt.

        Its reply is not enough: a model's own words may come back as other tokens.
        """
        return length(prompt) - shared_length(prompt, self.has_read[:-1]) <= len(MOVE)

    async def chat(self, request: Request) -> AsyncGenerator[str | Finish]:
        """The engine's `chat`, for whoever holds the queue."""
        if names := {name for message in request.messages for _at, name in message.pictures}:
            jpegs = await asyncio.to_thread(lambda: {name: square(name) for name in names})
            request = replace(request, jpegs=jpegs)
        prompt, began = request.messages, time.monotonic()
        reply: list[str] = []
        unread = self.unread(prompt)
        # Whatever comes of the request, the server's cache now holds no more than this.
        self.has_read = self.already_read(prompt)
        try:
            async with aclosing(self.engine.chat(request)) as stream:
                async for event in stream:
                    if not reply and unread >= LEAST_SLICE:
                        self.reading_speed = unread / (time.monotonic() - began)
                    if isinstance(event, Finish) and self.choice.kind == Kind.OPENAI:
                        self._check_room(request, event)
                    reply.append(event if isinstance(event, str) else "")
                    yield event
        except Overflow as overflow:
            self.context = min(self.context, overflow.context or self.context)
            raise
        except EngineError:
            self.is_asked = False  # The server may have been started again with another model.
            raise
        finally:
            if reply:
                self.has_read = [*prompt, Message("assistant", "".join(reply).strip())]

    def _check_room(self, request: Request, finish: Finish) -> None:
        """A server with less context than Settings says cuts the reply where that runs out."""
        if finish.cut and finish.prompt_tokens and finish.reply_tokens is not None:
            used = finish.prompt_tokens + finish.reply_tokens
            context = round(used / CONTEXT_STEP) * CONTEXT_STEP
            is_short = finish.reply_tokens < request.max_tokens - 1
            if is_short and abs(used - context) <= 2 and 0 < context < self.context:
                raise Overflow(finish.prompt_tokens, context)

    async def answer(self, request: Request) -> tuple[str, Finish]:
        """A whole reply, to a prompt that is read in a way that can be interrupted."""
        if self.choice.kind == Kind.OLLAMA:
            await self._read_in_slices(request)
        return await self._whole(request)

    async def _read_in_slices(self, request: Request) -> None:
        prompt = request.messages
        reached = length(prompt) - self.unread(prompt)
        while True:
            reached += max(LEAST_SLICE, int(self.reading_speed * SLICE_SECONDS))
            if reached + LEAST_SLICE >= length(prompt):
                return
            start = first_characters(prompt, reached)
            if start[-1].role != "user":
                start.append(Message("user", MOVE))
            await self._whole(replace(request, messages=start, max_tokens=1, schema=None))

    async def _whole(self, request: Request) -> tuple[str, Finish]:
        async with aclosing(self.chat(request)) as stream:
            *words, finish = [event async for event in stream]
        assert isinstance(finish, Finish)
        return "".join(map(str, words)), finish
