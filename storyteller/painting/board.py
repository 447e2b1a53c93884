"""Paintings that are under way or have something to say, as every open view shows them.

They are held in memory, so a restart leaves none stuck, and `commissions` keeps what would be lost.
Change them on the server's loop.
"""

import asyncio
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from django.template.loader import render_to_string
from django.utils import timezone

from stories.models import CastMember, Passage
from storyteller.play import audience

MOST_NOTICES = 10  # For one story.

Subject = Passage | CastMember


class State(StrEnum):
    DESCRIBING = "describing"
    QUEUED = "queued"
    PAINTING = "painting"
    FAILED = "failed"
    UNAIDED = "unaided"  # It is done, without the portraits that should have guided it.


@dataclass(eq=False)
class Painting:
    subject: Subject
    member_id: int | None  # None if the narrator chose it.
    prompt: str = ""  # Empty until the narrator has written it.
    alt: str = ""
    is_typed: bool = False  # Whether a player wrote or changed those two.
    state: State = State.QUEUED
    ahead: int = 0
    failure: str = ""
    can_stop: bool = True
    asked_at: datetime = field(default_factory=timezone.now)
    task: asyncio.Task[None] | None = None
    # So that a page left open over a restart can't cancel some newer painting.
    mark: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def is_over(self) -> bool:
        return self.state in (State.FAILED, State.UNAIDED)

    @property
    def is_portrait(self) -> bool:
        return isinstance(self.subject, CastMember)


# Replaced and never changed, so that any thread can read it.
_paintings: tuple[Painting, ...] = ()


def of(story_id: int) -> list[Painting]:
    return [each for each in _paintings if each.subject.story_id == story_id]


def about(subject: Subject) -> Painting | None:
    return next((each for each in _paintings if each.subject == subject), None)


def under_way() -> list[Painting]:
    return [each for each in _paintings if not each.is_over]


def pin(painting: Painting) -> None:
    """It takes the place of any notice about the same subject."""
    global _paintings
    notices = [each for each in of(painting.subject.story_id) if each.is_over]
    gone = [about(painting.subject), *notices[:-MOST_NOTICES]]
    _paintings = (*(each for each in _paintings if each not in gone), painting)
    _tell(painting)


def update(painting: Painting, state: State, ahead: int = 0) -> None:
    if (state, ahead) != (painting.state, painting.ahead):
        painting.state, painting.ahead = state, ahead
        _tell(painting)


def unpin(painting: Painting) -> None:
    global _paintings
    _paintings = tuple(each for each in _paintings if each is not painting)
    _tell(painting)


def clear() -> None:
    global _paintings
    _paintings = ()


def render(paintings: list[Painting], *, may_play: bool = True) -> str:
    """All of a story's each time, so that no view can be left with a stale one."""
    if not may_play:  # The cast, and why a server failed, are behind the story.
        paintings = [each for each in paintings if not (each.is_over or each.is_portrait)]
    return render_to_string("painting/board.html", {"paintings": paintings})


def _tell(changed: Painting) -> None:
    story_id = changed.subject.story_id
    if audience.watches(story_id):
        paintings = of(story_id)
        audience.tell(story_id, render(paintings), to_readers=render(paintings, may_play=False))
