"""Narrations in progress. The database decides their fate; this holds the words so far."""

import asyncio
import time
from dataclasses import dataclass, field
from enum import StrEnum

from stories.history.change import Change
from storyteller.narration.prompt import Prompt
from storyteller.narration.records import Figures, record
from storyteller.narration.replies import tidy


class Wait(StrEnum):
    QUEUED = "queued"
    LOADING = "loading"
    READING = "reading"
    SAVING = "saving"


@dataclass
class Live:
    narration_id: int
    member_id: int | None = None  # Who asked for it.
    ahead: int = 0  # Narrations before it in the queue.
    asked: float = field(default_factory=time.monotonic)
    waiting: Wait = Wait.READING
    chunks: list[str] = field(default_factory=list)
    prompt: Prompt | None = None
    figures: Figures = field(default_factory=Figures)
    task: asyncio.Task[None] | None = None

    @property
    def text(self) -> str:
        return tidy("".join(self.chunks))


by_story: dict[int, Live] = {}


def of(change: Change) -> Live | None:
    live = by_story.get(change.head.story_id)
    return live if live and change.narration and live.narration_id == change.narration.pk else None


def forget(story_id: int, ended: Live) -> None:
    if by_story.get(story_id) is ended:
        del by_story[story_id]


def record_prompt(change: Change, live: Live | None) -> None:
    if change.narrated and live and live.prompt:
        record(change.narrated, live.prompt, live.figures)
