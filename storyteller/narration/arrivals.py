"""Making imported stories searchable. It needs no model, so it waits for none of that work."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse

from memory import chores
from stories.models import Head
from storyteller import background
from storyteller.narration import live

# Where the server first sees a story, even one that the command line brought in.
SEEN_IN = ("bundles:import", "home", "play:page")
QUIET_SECONDS = 0.25  # A step shares Python's one lock with the pages, so it waits for a lull.


@dataclass
class Indexer:
    done: set[int] = field(default_factory=set)
    requests: set[HttpRequest] = field(default_factory=set)  # Those being answered.
    answered_at: float = 0
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    async def run(self) -> None:
        while await self.woken.wait():
            await self._lull()
            self.woken.clear()
            for story_id in await background.in_thread(self._new):
                await self._index(story_id)

    def _new(self) -> list[int]:
        """Newest first. Once a story has been played, its attendant keeps the index up."""
        unplayed = Head.objects.filter(version=0, story__binned_at=None).order_by("-pk")
        return [pk for pk in unplayed.values_list("pk", flat=True) if pk not in self.done]

    async def _index(self, story_id: int) -> None:
        try:
            while await background.in_thread(chores.index, story_id):
                await self._lull()
        except Exception:
            background.log.exception("Indexing failed")
        self.done.add(story_id)

    async def _lull(self) -> None:
        while self._is_busy():  # noqa: ASYNC110
            await asyncio.sleep(QUIET_SECONDS)

    def _is_busy(self) -> bool:
        # A narration that failed stays listed, with its words, until the player deals with it.
        narrating = any(each.task and not each.task.done() for each in live.by_story.values())
        return (
            narrating or bool(self.requests) or time.monotonic() < self.answered_at + QUIET_SECONDS
        )


_indexer: Indexer | None = None


async def attend() -> None:
    global _indexer
    _indexer = Indexer()
    try:
        await _indexer.run()
    finally:
        _indexer = None


def watch(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if (indexer := _indexer) is None:
            return get_response(request)
        indexer.requests.add(request)
        try:
            return get_response(request)
        finally:
            indexer.answered_at = time.monotonic()
            indexer.requests.discard(request)
            if request.resolver_match and request.resolver_match.view_name in SEEN_IN:
                background.soon(indexer.woken.set)

    return middleware
