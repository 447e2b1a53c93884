"""One queue for each model server: narration first, then background work, then read-ahead."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

T = TypeVar("T")


class Priority(IntEnum):
    NARRATION = 0
    BACKGROUND = 1
    READ_AHEAD = 2
    EMBEDDING = 3


class Interrupted(Exception):
    """A narration needed the server."""


@dataclass(eq=False)
class Ticket:
    priority: Priority
    interrupt: Callable[[], object] | None = None
    called: asyncio.Event = field(default_factory=asyncio.Event)


class Queue:
    def __init__(self) -> None:
        self._serving: Ticket | None = None
        self._waiting: list[Ticket] = []

    @property
    def is_narrating(self) -> bool:
        return self._serving is not None and self._serving.priority == Priority.NARRATION

    @asynccontextmanager
    async def turn(self, ticket: Ticket) -> AsyncIterator[None]:
        self._waiting.append(ticket)
        if ticket.priority == Priority.NARRATION and self._serving and self._serving.interrupt:
            self._serving.interrupt()
        try:
            self._call_next()
            await ticket.called.wait()
            yield
        finally:
            if self._serving is ticket:
                self._serving = None
            else:
                self._waiting.remove(ticket)
            self._call_next()

    async def between_narrations(
        self, priority: Priority, work: Callable[[], Coroutine[Any, Any, T]]
    ) -> T:
        """Do work that gives way to any narration, by raising Interrupted."""
        deadline = asyncio.timeout(None)
        try:
            async with deadline, self.turn(Ticket(priority, lambda: _expire(deadline))):
                return await work()
        except TimeoutError:
            if deadline.expired():
                raise Interrupted from None
            raise

    def _call_next(self) -> None:
        if self._serving is None and self._waiting:
            self._serving = min(self._waiting, key=lambda ticket: ticket.priority)
            self._waiting.remove(self._serving)
            self._serving.called.set()


def _expire(deadline: asyncio.Timeout) -> None:
    if not deadline.expired():
        deadline.reschedule(0)
