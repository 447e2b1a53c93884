"""What is done for a story between narrations: memory's chores, and then read-ahead."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from memory import chores
from stories.history.change import Stale, current
from stories.history.line import snapshot
from stories.models import Head, Story
from storyteller import background
from storyteller.background import in_turn
from storyteller.engines import embedder_for
from storyteller.engines.protocol import EngineError, Finish, Message, Overflow, Request
from storyteller.household.narrator import Narrator, narrator_for
from storyteller.narration import claims, drafts
from storyteller.narration.asking import Pace, Question, next_question
from storyteller.narration.claims import Claim
from storyteller.narration.fitting import calibrate, fitted, prompt_for
from storyteller.narration.model import Model, model_for
from storyteller.narration.parts import length
from storyteller.narration.prompt import Ask, Prompt
from storyteller.narration.queue import Interrupted, Priority
from storyteller.narration.replies import tidy
from storyteller.play import audience, fragments

log = logging.getLogger(__name__)

SETTLE_SECONDS = 0.15  # A run of Undos is one change, and its last place is the one to read.
FIRST_BACKOFF, LONGEST_BACKOFF = 2.0, 300.0
# An unrelated prompt wipes the model's cache. That is free if nobody has played for this long,
PAUSE_SECONDS = 600.0
# or if the model can read the whole prompt again in this long.
QUICK_READ_SECONDS = 1.0
LULL_SECONDS = 45.0  # Longer than it takes to read a reply and begin to answer it.
LOOK_AGAIN_SECONDS = 20.0
GLANCE_SECONDS = 0.25  # Whether the model has come free takes no query to see.


class Doing(StrEnum):
    NOTHING = "nothing"
    WORKING = "working"
    READING = "reading"
    DEFERRING = "deferring"  # Older work waits for a pause in play.
    YIELDING = "yielding"  # Another story in play has the model.
    FAILING = "failing"


@dataclass
class Attendant:
    story_id: int
    doing: Doing = Doing.NOTHING
    trouble: str = ""
    draft: str = ""  # The last one that was read ahead.
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None

    async def attend(self) -> None:
        backoff = FIRST_BACKOFF
        while True:
            await asyncio.sleep(SETTLE_SECONDS)
            self.woken.clear()
            work, interest = _Round(self), claims.interest(self.story_id)
            try:
                interest.has_jobs = True  # Until it has looked.
                while await work.step():
                    pass
            except Interrupted, Stale:
                continue
            except Exception as error:
                log.exception("Background work failed")
                work.failed["round"] = str(error)
            finally:
                interest.has_jobs = False
            self.trouble = next(iter(work.failed.values()), "")
            if self.woken.is_set():
                continue
            interest.has_asked &= work.yielded
            if work.failed:
                await self._rest(Doing.FAILING, backoff)
                backoff = min(backoff * 2, LONGEST_BACKOFF)
            elif work.yielded:
                backoff = FIRST_BACKOFF
                await self._yield(work.model, LOOK_AGAIN_SECONDS if work.deferred else math.inf)
            elif work.deferred:
                backoff = FIRST_BACKOFF
                await self._rest(Doing.DEFERRING, LOOK_AGAIN_SECONDS)
            else:
                self.doing = Doing.NOTHING
                return

    async def _yield(self, model: Model, seconds: float) -> None:
        end = time.monotonic() + seconds
        while _must_yield(self.story_id, model) and time.monotonic() < end:
            await self._rest(Doing.YIELDING, GLANCE_SECONDS)
            if self.woken.is_set():
                break
        self.doing = Doing.WORKING

    async def _rest(self, doing: Doing, seconds: float) -> None:
        self.doing = doing
        with suppress(TimeoutError):
            await asyncio.wait_for(self.woken.wait(), seconds)


class _Round:
    """All that can be done now. One kind of work that fails does not hold up the others."""

    def __init__(self, attendant: Attendant) -> None:
        self.attendant, self.story_id = attendant, attendant.story_id
        self.failed: dict[str, str] = {}
        self.deferred = self.yielded = False
        self.last_read: list[Message] = []

    async def step(self) -> bool:
        """Do the most pressing thing. Returns whether there was one."""
        self.attendant.doing = Doing.WORKING
        self.attendant.woken.clear()
        head, narrator = await in_turn(_situation, self.story_id)
        if head is None:
            return False
        indexing = await in_turn(chores.index, self.story_id)
        if narrator is None:
            return indexing
        self.model = model_for(narrator.choice)
        if self._is_shut_out(narrator):
            claims.interest(self.story_id).has_jobs = False
            self.yielded = self.deferred = True
            await self._try("embedding", partial(self._embed, narrator))
            return indexing
        draft = self.attendant.draft = drafts.of(self.story_id).likeliest
        ask = Ask(head.passage, narrator, self.model.context, ahead=True, draft=draft)
        try:
            prompt = await prompt_for(ask, in_turn)
        except EngineError as error:
            self.failed["prompt"] = str(error)
            return indexing
        self.yielded = _must_yield(self.story_id, self.model)
        question = await self._next_question(head, ask, prompt)
        claims.interest(self.story_id).has_jobs = bool(question and question.follows_story)
        if question and question.follows_story:
            await self._try("question", partial(self._answer, question))
            return True
        will_wipe = question and question.wipes
        if not will_wipe and await self._try("reading", partial(self._read_ahead, ask, prompt)):
            return True
        while indexing and not self.attendant.woken.is_set():
            indexing = await in_turn(chores.index, self.story_id)
        await self._try("embedding", partial(self._embed, narrator))
        if question and not self.attendant.woken.is_set():
            await self._try("question", partial(self._answer, question))
        return question is not None

    async def _try(self, name: str, work: Callable[[], Awaitable[bool | None]]) -> bool:
        if name not in self.failed:
            try:
                return bool(await work())
            except EngineError as error:
                self.failed[name] = str(error)
        return False

    async def _next_question(self, head: Head, ask: Ask, prompt: Prompt) -> Question | None:
        if "question" in self.failed:
            return None
        summariser = model_for(ask.narrator.summariser) if ask.narrator.summariser else None
        # What would be wiped may be another story's prompt, and a longer one.
        self.may_wipe = self._is_free_to_wipe(prompt.messages, self.model.has_read)
        question, self.deferred = await in_turn(
            next_question,
            head,
            prompt,
            self.model,
            summariser,
            self.may_wipe,
            self._may(Claim.JOBS),
            self._pace(),
        )
        return question

    def _pace(self) -> Pace:
        if drafts.of(self.story_id).typists:
            return Pace.TYPING
        quiet = time.monotonic() - claims.interest(self.story_id).played_at
        return Pace.LULL if quiet > LULL_SECONDS else Pace.PLAYING

    def _is_free_to_wipe(self, *prompts: Sequence[Message]) -> bool:
        return (
            not audience.has_player()
            or time.monotonic() - _last_played > PAUSE_SECONDS
            or max(map(length, prompts)) < self.model.reading_speed * QUICK_READ_SECONDS
        )

    def _is_shut_out(self, narrator: Narrator) -> bool:
        """Whether no model could be asked anything. Making a prompt would only hold up players."""
        model = self.model
        if narrator.summariser or not audience.has_player(self.story_id) or self._may(Claim.JOBS):
            return False
        return model.queue.is_narrating or not self._is_free_to_wipe(model.has_read)

    def _may(self, wanted: Claim) -> bool:
        story_id = self.story_id
        return audience.has_player(story_id) and claims.claim(story_id, self.model) >= wanted

    async def _answer(self, question: Question) -> None:
        model, self.last_read = question.model, []
        context = model.context

        async def ask() -> tuple[str, Finish]:
            # Another story may have had the model while this waited in the queue.
            if question.follows_story and not (self.may_wipe or self._may(Claim.JOBS)):
                raise Interrupted
            claims.note_reading(model, self.story_id if question.follows_story else None)
            return await model.answer(question.request)

        try:
            text, finish = await model.queue.between_narrations(Priority.BACKGROUND, ask)
        except Overflow:
            if model.context < context:
                return  # It is still due, and will be cut to the context that we now know.
            text, cut = "", True  # Asking again would end the same way.
        else:
            cut = finish.cut
        await in_turn(question.job.finish, tidy(text), cut=cut)
        if audience.watches(self.story_id):
            audience.tell(self.story_id, await in_turn(fragments.news, question.job.anchor))

    async def _embed(self, narrator: Narrator) -> None:
        if narrator.embedding is None:
            return
        embedder = embedder_for(narrator.embedding)
        while not self.attendant.woken.is_set() and (
            batch := await in_turn(chores.unembedded, self.story_id, embedder.name)
        ):
            # On the narrator's queue, whatever the server: the two may share one processor.
            vectors = await self.model.queue.between_narrations(
                Priority.EMBEDDING, partial(embedder.embed, batch.texts)
            )
            await in_turn(batch.finish, vectors)

    async def _read_ahead(self, ask: Ask, prompt: Prompt) -> bool:
        model = self.model
        if not self._may(Claim.ALL) or self.last_read == prompt.messages:
            return False
        self.last_read = prompt.messages

        async def read(prompt: Prompt) -> bool:
            if not self._may(Claim.ALL):
                raise Interrupted
            claims.note_reading(model, self.story_id)
            if model.has_read and not await model.engine.is_loaded():
                model.has_read = ()
            if model.was_sent(prompt.messages):
                return False
            self.attendant.doing = Doing.READING
            _, finish = await model.answer(Request(prompt.messages, 1, ask.narrator.sampling))
            await calibrate(ask.passage, prompt, finish.prompt_tokens)
            return True

        return await model.queue.between_narrations(
            Priority.READ_AHEAD, lambda: fitted(ask, read, prompt)
        )


_attendants: dict[int, Attendant] = {}
_last_played = 0.0


def wake(story_id: int) -> None:
    """Something has changed. Call it on the server's loop."""
    attendant = _attendants.setdefault(story_id, Attendant(story_id))
    attendant.doing = Doing.WORKING
    attendant.woken.set()
    if attendant.task is None or attendant.task.done():
        attendant.task = background.start(attendant.attend())


def played(story_id: int) -> None:
    """As `wake`, when a player did it."""
    note_play(story_id)
    wake(story_id)


def asked(story_id: int) -> None:
    """As `played`, for a save in a panel, such as asking for suggestions."""
    claims.interest(story_id).has_asked = True
    played(story_id)


def typed(story_id: int, member_id: int, draft: str) -> None:
    """Whatever a draft calls up can be read before Send, if it is the likeliest to be sent."""
    attendant, model = of(story_id), claims.interest(story_id).model
    drafts.of(story_id).note(member_id, draft)
    note_play(story_id)
    is_anothers = draft != drafts.of(story_id).likeliest == attendant.draft
    is_watching = attendant.doing == Doing.YIELDING and model and _must_yield(story_id, model)
    if not (is_anothers or is_watching):
        wake(story_id)


def note_play(story_id: int) -> None:
    global _last_played
    _last_played = claims.interest(story_id).played_at = time.monotonic()


def wake_all() -> None:
    for story_id, attendant in _attendants.items():
        if audience.watches(story_id) or attendant.doing != Doing.NOTHING:
            wake(story_id)


def forget_all() -> None:
    _attendants.clear()


def of(story_id: int) -> Attendant:
    return _attendants.get(story_id) or Attendant(story_id)


def _must_yield(story_id: int, model: Model) -> bool:
    return audience.has_player(story_id) and claims.claim(story_id, model) < Claim.ALL


def _situation(story_id: int) -> tuple[Head | None, Narrator | None]:
    """No head while a narration runs: its end wakes the attendant again."""
    with snapshot():
        if not Story.objects.filter(pk=story_id, binned_at=None).exists():
            return None, None
        change = current(story_id)
        return None if change.running else change.head, narrator_for(story_id)
