"""Work that belongs to the server, and outlives the request that started it."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from channels.db import database_sync_to_async

log = logging.getLogger(__name__)

_loop: asyncio.AbstractEventLoop
_chores: ThreadPoolExecutor
_tasks: set[asyncio.Task[Any]] = set()  # The loop holds tasks only weakly.


def attach() -> None:
    """Do all background work on the running loop."""
    global _loop, _chores
    _loop, _chores = asyncio.get_running_loop(), ThreadPoolExecutor(1, "chores")


def soon(callback: Callable[..., object], *args: object) -> None:
    """Call on the server's loop, from any thread."""
    # A request's context holds its thread, which is gone once the response is sent.
    _loop.call_soon_threadsafe(callback, *args, context=contextvars.Context())


def start[T](work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Start a task, from the server's loop."""
    task = _loop.create_task(work, context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_finished)
    return task


def spawn(work: Coroutine[Any, Any, Any]) -> None:
    """Start a task, from any thread."""
    soon(start, work)


def wait_for[T](work: Coroutine[Any, Any, T]) -> T:
    """Run on the server's loop and block until it is done. For views, never for the loop."""
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, _loop).result()


async def in_thread[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do database or slow work off the loop, and off the one thread that all sockets share."""
    return await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)


async def in_turn[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """As `in_thread`, for chores, which share one thread. Each busy one slows every command."""
    run = database_sync_to_async(function, thread_sensitive=False, executor=_chores)
    return await run(*args, **kwargs)


async def finish() -> None:
    """Cancel every task, and let each save what it has."""
    while _tasks:
        for task in _tasks:
            task.cancel()
        # Not `gather`, which never yields if all are done, so they would never leave the set.
        await asyncio.wait(_tasks)


def _finished(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and task.exception():
        log.error("Background work failed", exc_info=task.exception())
