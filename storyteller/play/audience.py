"""The open views of each story.

There is one process, so they are told directly. Channels' in-memory layer would drop a burst, and
silently forget a view that has been open for a day.
"""

from collections.abc import Callable, Coroutine
from typing import Any

from storyteller import background

Send = Callable[[str], Coroutine[Any, Any, None]]

_views: dict[int, set[Send]] = {}


def join(story_id: int, send: Send) -> None:
    _views.setdefault(story_id, set()).add(send)


def leave(story_id: int, send: Send) -> None:
    _views.get(story_id, set()).discard(send)
    if not _views.get(story_id):
        _views.pop(story_id, None)


def watches(story_id: int) -> bool:
    return story_id in _views


def is_empty() -> bool:
    return not _views


def tell(story_id: int, html: str) -> None:
    """From any thread. Views get what is told in the order that it was told."""
    background.soon(_tell, story_id, html)


def _tell(story_id: int, html: str) -> None:
    for send in _views.get(story_id, ()):
        background.start(send(html))
