"""The open views of each story.

There is one process, so they are told directly. Channels' in-memory layer would drop a burst, and
silently forget a view that has been open for a day.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db import DatabaseError

from storyteller import background
from storyteller.narration import drafts
from storyteller.play import company
from storyteller.play.admission import Admission
from storyteller.play.company import Company

log = logging.getLogger(__name__)

RECHECK_SECONDS = 3.0  # `storyteller member` works from another process, and can't tell us.


@dataclass(eq=False)
class View:
    admission: Admission
    send: Callable[[str], Coroutine[Any, Any, None]]
    dismiss: Callable[[], Coroutine[Any, Any, None]]
    company: Company = field(default_factory=Company)  # As it was last told.


# Replaced and never changed, so that any thread can read a story's views.
_views: dict[int, tuple[View, ...]] = {}
_rechecking: asyncio.Task[None] | None = None


def join(view: View) -> None:
    """Call it on the server's loop, as `leave`."""
    global _rechecking
    story_id = view.admission.story_id
    _views[story_id] = (*_views.get(story_id, ()), view)
    announce(story_id)
    if _rechecking is None or _rechecking.done():
        _rechecking = background.start(_keep_rechecking())


def leave(view: View) -> None:
    story_id = view.admission.story_id
    if others := tuple(other for other in _views.get(story_id, ()) if other is not view):
        _views[story_id] = others
        announce(story_id)
    else:
        _views.pop(story_id, None)


def holds(view: View) -> bool:
    return view in _views.get(view.admission.story_id, ())


def watches(story_id: int) -> bool:
    return story_id in _views


def forget_all() -> None:
    _views.clear()


def has_player(story_id: int | None = None) -> bool:
    """Whether this story, or any, is open to someone who might send a move."""
    stories = list(_views.values()) if story_id is None else [_views.get(story_id, ())]
    return any(view.admission.may_play for views in stories for view in views)


def has_others(story_id: int, member_id: int) -> bool:
    return any(view.admission.member_id != member_id for view in _views.get(story_id, ()))


def announce(story_id: int) -> None:
    """Tell who is here, to each view that has yet to hear it. Call it on the server's loop."""
    views = _views.get(story_id, ())
    now = company.of([view.admission for view in views], drafts.of(story_id).typists)
    if behind := [view for view in views if view.company != now]:
        html = now.render()
        for view in behind:
            view.company = now
            background.start(view.send(html))


def tell(story_id: int, html: str, *, to_readers: str | None = None) -> None:
    """From any thread. Views get what is told in the order that it was told."""
    background.soon(_tell, story_id, html, to_readers)


def recheck() -> None:
    """Close each view whose member has signed out or lost the story.

    From any thread or process, once the change is committed.
    """
    if _views:
        background.soon(lambda: background.start(_recheck()))


def _tell(story_id: int, html: str, to_readers: str | None) -> None:
    if len(html.encode()) > settings.SOCKET_MESSAGE_LIMIT:  # Daphne holds us to it too.
        html = "<story-behind></story-behind>"
    for view in _views.get(story_id, ()):
        background.start(view.send(html if view.admission.may_play else to_readers or html))


async def _recheck() -> None:
    views = [view for views in _views.values() for view in views]
    renewals = await background.in_thread(lambda: [view.admission.renewed() for view in views])
    for view, admission in zip(views, renewals, strict=True):
        if admission:
            view.admission = admission
        elif holds(view):
            leave(view)
            background.start(view.dismiss())
    for story_id in _views:
        announce(story_id)


async def _keep_rechecking() -> None:
    while _views:
        await asyncio.sleep(RECHECK_SECONDS)
        try:
            await _recheck()
        except DatabaseError:
            log.exception("Open views could not be checked")
