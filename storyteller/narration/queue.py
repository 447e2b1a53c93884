"""One queue for each model server: narration, then errands, background work and read-ahead.

Narrations go round the members in turn, however many stories each of them plays.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count, zip_longest
from typing import Any


class Priority(IntEnum):
    NARRATION = 0
    ERRAND = 1  # A player is waiting for this too.
    BACKGROUND = 2
    READ_AHEAD = 3
    EMBEDDING = 4


class Interrupted(Exception):
    """A player needed the server."""


@dataclass(eq=False)
class Ticket:
    priority: Priority
    interrupt: Callable[[], object] | None = None
    member_id: int | None = None
    # Told how many narrations are ahead of this one, whenever that may have changed.
    on_place: Callable[[int], object] | None = None
    called: asyncio.Event = field(default_factory=asyncio.Event)


class Queue:
    def __init__(self) -> None:
        self._serving: Ticket | None = None
        self._waiting: list[Ticket] = []
        self._calls = count(1)
        self._last_called: dict[int | None, int] = {}

    @property
    def is_narrating(self) -> bool:
        tickets = (self._serving, *self._waiting)
        return any(ticket and ticket.priority == Priority.NARRATION for ticket in tickets)

    @asynccontextmanager
    async def turn(self, ticket: Ticket) -> AsyncIterator[None]:
        self._waiting.append(ticket)
        serving, is_awaited = self._serving, ticket.priority <= Priority.ERRAND
        if is_awaited and serving and serving.interrupt and ticket.priority < serving.priority:
            serving.interrupt()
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

    async def between_narrations[T](
        self, priority: Priority, work: Callable[[], Coroutine[Any, Any, T]]
    ) -> T:
        """Do work that gives way to what a player needs sooner, by raising Interrupted."""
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
            narrations = self._narrations_in_order()
            called = narrations[0] if narrations else min(self._waiting, key=lambda t: t.priority)
            if narrations:
                self._last_called[called.member_id] = next(self._calls)
            self._waiting.remove(called)
            self._serving = called
            called.called.set()
        under_way = self._serving is not None and self._serving.priority == Priority.NARRATION
        for ahead, ticket in enumerate(self._narrations_in_order(), under_way):
            if ticket.on_place:
                ticket.on_place(ahead)

    def _narrations_in_order(self) -> list[Ticket]:
        """One for each member, starting with whoever has waited longest since their last."""
        own: dict[int | None, list[Ticket]] = {}
        for ticket in self._waiting:
            if ticket.priority == Priority.NARRATION:
                own.setdefault(ticket.member_id, []).append(ticket)
        members = sorted(own, key=lambda member: self._last_called.get(member, 0))
        rounds = zip_longest(*(own[member] for member in members))
        return [ticket for tickets in rounds for ticket in tickets if ticket]


def _expire(deadline: asyncio.Timeout) -> None:
    if not deadline.expired():
        deadline.reschedule(0)
