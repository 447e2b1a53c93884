"""A narration, from the prompt to the accepted take. It belongs to the story, not to a request."""

import asyncio
import logging
import time
from contextlib import aclosing, suppress

from django.db import DatabaseError
from django.dispatch import receiver
from django.utils.translation import gettext as _

from stories.access import access_changed
from stories.history import narrating
from stories.history.change import Stale, changing
from stories.models import Head, Narration, Passage, Story
from stories.prepared import prepared
from storyteller import background, full_disk
from storyteller.background import in_thread
from storyteller.engines.protocol import EngineError, Finish, Overflow, Request, ThoughtAloud
from storyteller.household.narrator import Narrator
from storyteller.narration import attendant, claims, live
from storyteller.narration.fitting import calibrate, fitted
from storyteller.narration.live import Live, Wait
from storyteller.narration.model import Model, model_for
from storyteller.narration.prompt import Ask, Prompt
from storyteller.narration.queue import Priority, Ticket
from storyteller.narration.replies import to_last_sentence
from storyteller.painting import moments
from storyteller.play import fragments
from storyteller.play.audience import tell

log = logging.getLogger(__name__)

SHOW_SECONDS = 0.05  # No reader follows words that come faster.
SAVE_SECONDS = 2.0
EXPLAIN_SECONDS = 0.4

_shelved = prepared(lambda pk: Story.objects.filter(pk=pk, binned_at=None).values_list("pk"))


def start(story_id: int, current: Live, parent: Passage, narrator: Narrator | None) -> None:
    attendant.note_play(story_id)
    live.by_story[story_id] = current
    current.task = background.start(_narrate(story_id, current, parent, narrator))


def end(story_id: int, ended: Live) -> None:
    """Stop asking the model, for a narration that a command has settled."""
    live.forget(story_id, ended)
    if ended.task:
        ended.task.cancel()


def fail_unfinished() -> None:
    """Offer what was saved of narrations that the server's last run did not finish."""
    for narration in Narration.objects.filter(failure=""):
        with changing(narration.head_id) as change:
            narrating.fail(change, narration.pk, _server_stopped(), narration.text)


@receiver(access_changed)
def _end_all_binned(**_signal: object) -> None:
    for story_id, current in live.by_story.copy().items():
        if current.task and not current.task.done():
            background.spawn(_end_if_binned(story_id, current))


async def _end_if_binned(story_id: int, current: Live) -> None:
    """Free the model for others. The words so far are offered if the story is restored."""
    if await in_thread(_shelved, story_id):
        return
    cause = _("The story was put in the bin while the narrator was writing. Try again.")
    try:
        with suppress(Stale):
            await in_thread(_save, story_id, current, "", cause)
    except Head.DoesNotExist:
        live.forget(story_id, current)
    if current.task:
        current.task.cancel()


async def _narrate(
    story_id: int, current: Live, parent: Passage, narrator: Narrator | None
) -> None:
    text, failure = "", ""
    try:
        if narrator is None:
            raise EngineError(_("No narrator is chosen yet. Choose one in Settings."))
        text = await _Telling(story_id, current, narrator).reply_to(parent)
    except Stale:
        return
    except EngineError as error:
        failure = str(error)
    except asyncio.CancelledError:
        # If a command did this, the narration is settled already, and this changes nothing.
        with suppress(Stale, Head.DoesNotExist):
            await in_thread(_save, story_id, current, "", _server_stopped())
        raise
    except Exception as error:
        log.exception("A narration failed")
        fault = _("Storyteller met a fault of its own. The terminal that runs it says more.")
        failure = full_disk.explanation() if full_disk.caused(error) else fault
    await _land(story_id, current, text, failure)
    attendant.played(story_id)


async def _land(story_id: int, current: Live, text: str, failure: str) -> None:
    while True:
        try:
            with suppress(Stale, Head.DoesNotExist):
                tell(story_id, await in_thread(_save, story_id, current, text, failure))
            return
        except DatabaseError:
            # The words are in memory alone, so they wait there for a full disk to be cleared.
            log.exception("A narration could not be saved")
            current.waiting = Wait.SAVING
            tell(story_id, fragments.words_so_far(current))
            await asyncio.sleep(SAVE_SECONDS * 2)


def _save(story_id: int, current: Live, text: str, failure: str) -> str:
    with changing(story_id) as change:
        if failure:
            narrating.fail(change, current.narration_id, failure, current.text)
        else:
            narrating.accept(change, current.narration_id, text)
            live.record_prompt(change, current)
        update = fragments.update(change, told=not failure)
    if not failure:
        background.soon(live.forget, story_id, current)
        moments.offer(change.head.passage)
    return update


def _server_stopped() -> str:
    return _("Storyteller was stopped while the narrator was writing. Try again.")


class _Telling:
    def __init__(self, story_id: int, current: Live, narrator: Narrator) -> None:
        self.story_id, self.live, self.narrator = story_id, current, narrator
        self.model: Model = model_for(narrator.choice)
        self.news = asyncio.Event()

    async def reply_to(self, parent: Passage) -> str:
        helpers = [asyncio.create_task(self._show()), asyncio.create_task(self._keep())]
        try:
            ticket = Ticket(Priority.NARRATION, member_id=self.live.member_id, on_place=self._place)
            async with self.model.queue.turn(ticket):
                claims.note_reading(self.model, self.story_id)
                self._wait_on(Wait.READING)
                helpers.append(asyncio.create_task(self._explain()))
                ask = Ask(parent, self.narrator, self.model.context)
                try:
                    finish = await fitted(ask, self._stream)
                except ThoughtAloud:
                    finish = await fitted(ask, self._stream)
        finally:
            for helper in helpers:
                helper.cancel()
        assert self.live.prompt
        await calibrate(parent, self.live.prompt, finish.prompt_tokens)
        if not self.live.text:
            raise EngineError(
                _(
                    "The model answered with no story. Try again. If it spends its reply on "
                    "thinking, choose another model or a longer reply in Settings."
                )
            )
        return to_last_sentence(self.live.text) if finish.cut else self.live.text

    async def _stream(self, prompt: Prompt) -> Finish:
        current, figures, narrator = self.live, self.live.figures, self.narrator
        current.prompt, current.chunks = prompt, []
        request = Request(
            prompt.messages,
            narrator.reply_length,
            narrator.sampling,
            prompt.stop,
            openings=prompt.openings,
        )
        figures.cached_tokens = prompt.meter.total(self.model.already_read(prompt.messages))
        first_word = 0.0
        async with aclosing(self.model.chat(request)) as stream:
            async for event in stream:
                if isinstance(event, Finish):
                    finish = event
                    continue
                current.chunks.append(event)
                self.news.set()
                if not first_word:
                    first_word = time.monotonic()
                    figures.first_word_seconds = first_word - current.asked
                    # Words that came with it would all be read before the loop could send it.
                    await asyncio.sleep(0.001)
        if finish.cut and (finish.prompt_tokens or 0) > prompt.context - narrator.reply_length / 2:
            # The prompt was longer than we counted, and squeezed out the reply.
            raise Overflow(finish.prompt_tokens)
        figures.prompt_tokens = finish.prompt_tokens
        if finish.cached_tokens is not None:
            figures.cached_tokens, figures.cached_is_estimate = finish.cached_tokens, False
        if first_word and finish.reply_tokens:
            figures.tokens_per_second = finish.reply_tokens / (time.monotonic() - first_word)
        return finish

    def _place(self, ahead: int) -> None:
        self._wait_on(Wait.QUEUED if ahead else Wait.READING, ahead)

    def _wait_on(self, waiting: Wait, ahead: int = 0) -> None:
        if (waiting, ahead) != (self.live.waiting, self.live.ahead):
            self.live.waiting, self.live.ahead = waiting, ahead
            tell(self.story_id, fragments.words_so_far(self.live))

    async def _explain(self) -> None:
        """Ask what the wait is for only once there is one, so that asking costs no time."""
        with suppress(EngineError):
            await asyncio.sleep(EXPLAIN_SECONDS)
            while not self.live.chunks and not await self.model.engine.is_loaded():
                self._wait_on(Wait.LOADING)
                self.live.figures.cached_tokens = 0
                await asyncio.sleep(EXPLAIN_SECONDS)
            self._wait_on(Wait.READING)

    async def _show(self) -> None:
        while await self.news.wait():
            self.news.clear()
            if self.live.text:
                tell(self.story_id, fragments.words_so_far(self.live))
                await asyncio.sleep(SHOW_SECONDS)

    async def _keep(self) -> None:
        """Save the words so far, for the player to keep if the server dies."""
        saved = ""
        running = Narration.objects.filter(pk=self.live.narration_id, failure="")
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            with suppress(DatabaseError):
                # `storyteller member` deletes stories from another process, and can't tell us.
                await _end_if_binned(self.story_id, self.live)
            if self.live.text != saved:
                saved = self.live.text
                with suppress(DatabaseError):
                    await in_thread(running.update, text=saved)
