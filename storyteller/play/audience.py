"""The open views of each story.

There is one process, so they are told directly. Channels' in-memory layer would drop a burst, and
silently forget a view that has been open for a day.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError

from storyteller import background
from storyteller.play.admission import Admission

log = logging.getLogger(__name__)

RECHECK_SECONDS = 3.0  # `storyteller member` works from another process, and can't tell us.


@dataclass(frozen=True, eq=False)
class View:
    admission: Admission
    send: Callable[[str], Coroutine[Any, Any, None]]
    dismiss: Callable[[], Coroutine[Any, Any, None]]


# Replaced and never changed, so that any thread can read a story's views.
_views: dict[int, tuple[View, ...]] = {}
_rechecking: asyncio.Task[None] | None = None


def join(view: View) -> None:
    """Call it on the server's loop, as `leave`."""
    global _rechecking
    story_id = view.admission.story_id
    _views[story_id] = (*_views.get(story_id, ()), view)
    if _rechecking is None or _rechecking.done():
        _rechecking = background.start(_keep_rechecking())


def leave(view: View) -> None:
    story_id = view.admission.story_id
    if others := tuple(other for other in _views.get(story_id, ()) if other is not view):
        _views[story_id] = others
    else:
        _views.pop(story_id, None)


def watches(story_id: int) -> bool:
    return story_id in _views


def forget_all() -> None:
    _views.clear()


def is_empty() -> bool:
    return not _views


def tell(story_id: int, html: str) -> None:
    """From any thread. Views get what is told in the order that it was told."""
    background.soon(_tell, story_id, html)


def recheck() -> None:
    """Close each view whose member has signed out or lost the story.

    From any thread or process, once the change is committed.
    """
    if _views:
        background.soon(lambda: background.start(_recheck()))


def _tell(story_id: int, html: str) -> None:
    for view in _views.get(story_id, ()):
        background.start(view.send(html))


async def _recheck() -> None:
    views = [view for views in _views.values() for view in views]
    for view in await background.in_thread(lambda: [v for v in views if not v.admission.stands()]):
        leave(view)
        await view.dismiss()


async def _keep_rechecking() -> None:
    while _views:
        await asyncio.sleep(RECHECK_SECONDS)
        try:
            await _recheck()
        except DatabaseError:
            log.exception("Open views could not be checked")
