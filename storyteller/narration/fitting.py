"""Getting a prompt to the model at a size that it takes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from django.db import DatabaseError, transaction
from django.utils.translation import gettext as _

from memory.recall.words import gist
from memory.scene import Vector
from stories.history import line
from stories.history.change import Stale, current
from stories.models import Passage
from storyteller.background import in_thread, start
from storyteller.engines import embedder_for
from storyteller.engines.protocol import Choice, EngineError, Message, Overflow, Request
from storyteller.narration import window
from storyteller.narration.meter import Meter
from storyteller.narration.model import model_for
from storyteller.narration.parts import messages
from storyteller.narration.prompt import Ask, Prompt, TooLong, build
from storyteller.narration.showing import Unasked

TRIES = 6
SHRINK = 0.75
EMBEDDING_SECONDS = 1.0  # An embedder that is still loading must not hold up the first word.
# A note that raises the count can price itself out, which lowers the count and lets it back in.
# Each such flip is a whole prompt to read again, so a rate that rose stays for this many passages.
RISE_HOLDS = 20

_rose_at: dict[tuple[int, str], int] = {}  # The depth, by story and model.
_last_vector: tuple[Choice, str, Vector] | None = None  # A draft is often sent as it stands.


async def prompt_for(ask: Ask, run: Callable[..., Awaitable[Prompt]] = in_thread) -> Prompt:
    text = ask.draft or ask.passage.text
    choice = ask.narrator.embedding
    # Undo and Redo come back to places whose notes are chosen, and ask nothing of the embedder.
    is_back = bool(
        choice and ask.ahead and not ask.draft and await in_thread(_was_read, ask.passage)
    )
    vector = await _vector(choice, gist(text), may_ask=not is_back)
    model = model_for(ask.narrator.choice)
    try:
        while True:
            with suppress(Unasked):
                sees = model.sees(ask.narrator.vision)
                return await run(build_and_keep, replace(ask, vector=vector, sees=sees))
            await model.ask_if_it_sees()
    except TooLong as error:
        if model.context == model.choice.context:
            raise
        # No request would ever be sent again, to find that the server has been given more.
        context, model.context = model.context, model.choice.context
        raise EngineError(
            _(
                "The model server has a context of only %(context)d tokens, too few for this "
                "story’s set-up and a reply. Start it with more, or shorten one of those."
            )
            % {"context": context}
        ) from error


async def fitted[T](
    ask: Ask, send: Callable[[Prompt], Awaitable[T]], prompt: Prompt | None = None
) -> T:
    """Send the prompt. If the server finds it too long, shrink it and send it again."""
    for _try in range(TRIES - 1):
        prompt = prompt or await _on_a_true_count(ask)
        try:
            if _is_unmeasured(prompt):
                await _measure_a_picture(ask, prompt)
                prompt = await prompt_for(ask)
            return await send(prompt)
        except Overflow as overflow:
            await calibrate(ask.passage, prompt, overflow.prompt_tokens)
            counted = prompt.meter.total(prompt.messages) + ask.narrator.reply_length
            if overflow.context and overflow.context < ask.context:
                ask = replace(ask, context=overflow.context)
            else:
                ask = replace(ask, context=int(min(ask.context, counted) * SHRINK))
            prompt = None
    return await send(await prompt_for(ask))


async def calibrate(passage: Passage, prompt: Prompt, counted: int | None) -> None:
    meter = prompt.meter.corrected(prompt.messages, counted or 0)
    if meter == prompt.meter or _is_unmeasured(prompt):
        return
    key = passage.story_id, prompt.model
    if meter.total(prompt.messages) > prompt.meter.total(prompt.messages):
        _rose_at[key] = passage.depth
    elif key in _rose_at and abs(passage.depth - _rose_at[key]) < RISE_HOLDS:
        return
    with suppress(DatabaseError):  # A full disk must not cost the reply that was counted.
        await in_thread(meter.save, *key)


def _is_unmeasured(prompt: Prompt) -> bool:
    return prompt.meter.per_picture is None and any(part.picture for part in prompt.parts)


async def _measure_a_picture(ask: Ask, prompt: Prompt) -> None:
    """Models differ twentyfold. Have the prompt counted up to its first picture, and then with it.

    Both begin as the prompt does, so little of this reading is wasted.
    """
    at = next(index for index, part in enumerate(prompt.parts) if part.picture)
    *before, first = prompt.parts[: at + 1]
    counts = []
    for last in (replace(first, picture=""), first):
        request = Request(messages([*before, last]), 1, ask.narrator.sampling)
        _text, finish = await model_for(ask.narrator.choice).answer(request)
        counts.append(finish.prompt_tokens or 0)
    meter = replace(prompt.meter, per_picture=max(counts[1] - counts[0], 0))
    await in_thread(meter.save, ask.passage.story_id, prompt.model)


async def _on_a_true_count(ask: Ask) -> Prompt:
    """Scripts other than Latin start at the dearest rate, so ask before refusing a set-up."""
    try:
        return await prompt_for(ask)
    except TooLong as error:
        meter, set_up = error.meter, error.set_up
        if set_up.isascii() or meter.per_other_byte < Meter().per_other_byte:
            raise
    sample = [Message("user", set_up[-meter.tail(set_up, ask.context // 2) :])]
    model = model_for(ask.narrator.choice)
    _text, finish = await model.answer(Request(sample, 1, ask.narrator.sampling))
    meter = meter.corrected(sample, finish.prompt_tokens or 0)
    await in_thread(meter.save, ask.passage.story_id, model.choice.model)
    return await prompt_for(ask)


def build_and_keep(ask: Ask) -> Prompt:
    """Choosing notes is slow and keeping them is quick, so only that holds up other writers."""
    while True:
        with line.snapshot():
            _require_wanted(ask)
            before, prompt = window.kept(ask.passage.pk), build(ask)
        if prompt.window is None:
            return prompt
        with transaction.atomic():
            _require_wanted(ask)
            # Otherwise another prompt got here first, and the model may be reading its notes.
            if window.kept(ask.passage.pk) == before:
                window.keep(prompt.window)
                return prompt


def _require_wanted(ask: Ask) -> None:
    if not line.is_on_line(ask.passage):
        raise Stale
    # Notes that came after a Send had passed this place would change a prompt already read.
    if ask.ahead and current(ask.passage.story_id).head.passage_id != ask.passage.pk:
        raise Stale


def _was_read(passage: Passage) -> bool:
    return passage.continued or bool(window.kept(passage.pk))


async def _vector(choice: Choice | None, text: str, *, may_ask: bool) -> Vector | None:
    """Without one, recall goes by keywords alone."""
    if choice is None or not text.strip():
        return None
    if _last_vector and _last_vector[:2] == (choice, text):
        return _last_vector[2]
    if not may_ask:
        return None
    with suppress(TimeoutError):
        # Shielded, so that a model which is loading goes on loading.
        return await asyncio.wait_for(
            asyncio.shield(start(_embed(choice, text))), EMBEDDING_SECONDS
        )
    return None


async def _embed(choice: Choice, text: str) -> Vector | None:
    global _last_vector
    with suppress(EngineError):  # The Memory panel reports it, when background work meets it.
        embedder = embedder_for(choice)
        _last_vector = choice, text, Vector(embedder.name, (await embedder.embed([text]))[0])
        return _last_vector[2]
    return None
