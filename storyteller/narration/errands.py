"""One-off questions to the narrator's model, that a player is waiting for.

An errand goes after narrations and ahead of background work. A narration interrupts it, and it is
then asked again. On the server's loop, `await ask(errand)`. In a view, `return respond(...)`.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from stories.history.change import Stale, current
from stories.history.line import snapshot
from stories.models import Head, Passage
from storyteller.background import in_thread
from storyteller.engines.protocol import EngineError, Message, Overflow, Request, ThoughtAloud
from storyteller.household.narrator import Narrator, longest_reply, narrator_for
from storyteller.narration import asking, attendant, claims, drafts, players, wording
from storyteller.narration.fitting import SHRINK, prompt_for
from storyteller.narration.meter import Meter
from storyteller.narration.model import Model, model_for
from storyteller.narration.parts import messages
from storyteller.narration.prompt import Ask
from storyteller.narration.queue import Interrupted, Priority
from storyteller.narration.replies import tidy
from storyteller.narration.window import PER_PASSAGE
from storyteller.pages import later

TRIES = 3
AGAIN_SECONDS = 0.05
OWN_STORY_TOKENS = 800  # A prompt of its own is read from nothing, while the player waits.


@dataclass(frozen=True)
class Errand:
    question: str
    max_tokens: int
    about: Passage | None = None  # The model is told the story as far as this, and no further.
    role: str = "Answer exactly what you are asked."  # The system message, if there is no story.
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None  # By default, the narrator's.
    seconds: float = 180.0  # The time limit, with any wait in the queue.


@dataclass(frozen=True)
class Answer:
    text: str
    cut: bool  # By the length limit.


def respond(
    request: HttpRequest, errand: Errand, show: Callable[[Answer | EngineError], HttpResponse]
) -> HttpResponse:
    """No thread waits meanwhile. `show` runs on one afterwards, and may use the database."""

    async def make() -> HttpResponse:
        try:
            answer = await ask(errand)
        except EngineError as error:
            return await in_thread(show, error)
        return await in_thread(show, answer)

    return later(request, make)


async def ask(errand: Errand) -> Answer:
    """Or raise EngineError, in words for the player."""
    story_id = errand.about.story_id if errand.about else None
    narrator = await in_thread(narrator_for, story_id)
    if narrator is None:
        raise EngineError(_("No narrator is chosen yet. Choose one in Settings."))
    model = model_for(narrator.choice)
    errand = replace(errand, max_tokens=min(errand.max_tokens, longest_reply(model.context)))
    if story_id:
        attendant.note_play(story_id)
    try:
        async with asyncio.timeout(errand.seconds):
            while True:
                with suppress(Interrupted, Stale):
                    work = partial(_answer, errand, narrator, model)
                    return await model.queue.between_narrations(Priority.ERRAND, work)
                await asyncio.sleep(AGAIN_SECONDS)
    except TimeoutError:
        raise EngineError(
            _("The narrator took too long to answer. It may be busy with a story. Try again.")
        ) from None
    except Head.DoesNotExist, Passage.DoesNotExist:
        raise EngineError(_("That part of the story is no longer there.")) from None
    finally:
        attendant.wake_all()  # Whichever story the model held is read ahead again.


async def _answer(errand: Errand, narrator: Narrator, model: Model) -> Answer:
    sampling = narrator.sampling
    if errand.temperature is not None:
        sampling = replace(sampling, temperature=errand.temperature)

    async def send(prompt: list[Message]) -> Answer:
        request = Request(prompt, errand.max_tokens, sampling, schema=errand.schema)
        try:
            text, finish = await model.answer(request)
        except ThoughtAloud:
            text, finish = await model.answer(request)
        return Answer(tidy(text), finish.cut)

    if errand.about is None:
        claims.note_reading(model, None)
        return await send([Message("system", errand.role), Message("user", errand.question)])
    if cached := await _after_the_story(errand, errand.about, narrator, model):
        claims.note_reading(model, errand.about.story_id)
        with suppress(Overflow):
            return await send(cached)
    claims.note_reading(model, None)
    own = partial(_own_prompt, errand, errand.about.pk, model)
    for attempt in range(TRIES - 1):
        with suppress(Overflow):
            return await send(await in_thread(own, SHRINK**attempt))
    return await send(await in_thread(own, SHRINK**TRIES))


async def _after_the_story(
    errand: Errand, passage: Passage, narrator: Narrator, model: Model
) -> list[Message] | None:
    """Continue the prompt that is read ahead, which is the one that the model holds."""
    head = await in_thread(_resting_head, passage.story_id)
    draft = drafts.of(passage.story_id).likeliest
    prompt = await prompt_for(Ask(head, narrator, model.context, ahead=True, draft=draft))
    if head.pk == passage.pk:
        # With the notes for the next turn, or Send would have to read those again.
        parts = prompt.parts if head.is_input else prompt.parts[:-1]
        if whole := asking.with_question(prompt, parts, errand.question, errand.max_tokens):
            return whole
    return asking.following(prompt, passage, errand.question, errand.max_tokens, abridge=True)


def _resting_head(story_id: int) -> Passage:
    with snapshot():
        change = current(story_id)
        if change.running:
            raise Stale  # It has left the queue and is about to land, or is about to join it.
        return change.head.passage


def _own_prompt(errand: Errand, passage_id: int, model: Model, share: float) -> list[Message]:
    """The set-up and the passages that lead to this one, on whichever storyline it is."""
    with snapshot():
        passage = Passage.objects.get(pk=passage_id)
        story, cast = players.with_cast(passage.story_id)
        meter = Meter.of(story.pk, model.choice.model)
        fixed = cast.introduce(wording.fixed_parts(story, ()))
        taken = meter.total(messages(fixed)) + meter.cost(errand.question) + errand.max_tokens
        left = int(min(model.context * asking.USABLE - taken, OWN_STORY_TOKENS) * share)
        run: list[Passage] = []
        tail = None
        while passage.parent_id and left > PER_PASSAGE and tail is None:
            fits = meter.tail(passage.text, left - PER_PASSAGE)
            if fits < len(passage.text):
                if run:
                    break
                tail = max(fits, 1)
            run.insert(0, passage)
            left -= meter.cost(passage.text) + PER_PASSAGE
            passage = Passage.objects.get(pk=passage.parent_id)
    opening = passage.parent_id is None and tail is None
    told = wording.story_parts(run, tail, {}, opening=opening, voice=cast, language=cast.language)
    return asking.ending_in([*fixed, *told], errand.question)
