"""Which story a model should have read, when several are in play on it.

A model holds one prompt. Reading another story's wipes it, so stories that each read ahead would
only undo each other's work.
"""

import time
from dataclasses import dataclass
from enum import IntEnum

from storyteller.narration import drafts
from storyteller.narration.model import Model
from storyteller.play import audience

IN_PLAY_SECONDS = 180.0


class Claim(IntEnum):
    NONE = 0
    JOBS = 1  # It may finish the jobs that ride on its prompt, while the model still holds that.
    ALL = 2


@dataclass(eq=False)
class Interest:
    story_id: int
    model: Model | None = None
    played_at: float = float("-inf")
    has_asked: bool = False  # A player has saved in a panel, and may be waiting on a job.
    has_jobs: bool = False  # Those that ride on its prompt.


_interests: dict[int, Interest] = {}
_holders: dict[Model, Interest | None] = {}


def interest(story_id: int) -> Interest:
    return _interests.setdefault(story_id, Interest(story_id))


def note_reading(model: Model, story_id: int | None) -> None:
    """The model is being given this story's prompt, or one that is no story's."""
    holder = _holders[model] = None if story_id is None else interest(story_id)
    if holder:
        holder.model = model


def claim(story_id: int, model: Model) -> Claim:
    mine = interest(story_id)
    mine.model = model
    are_open = [
        each
        for each in _interests.values()
        if each.model is model and audience.has_player(each.story_id)
    ]
    lately = time.monotonic() - IN_PLAY_SECONDS
    in_play = [each for each in are_open if each.played_at > lately] or are_open
    if in_play in ([], [mine]):
        return Claim.ALL
    if model.queue.is_narrating:
        return Claim.NONE
    holder = _holders.get(model)
    if mine is not _likely_next(in_play, holder):
        return Claim.JOBS if mine is holder else Claim.NONE
    # The holder's jobs are cheap now, and would cost a whole prompt later.
    return Claim.NONE if holder and holder is not mine and holder.has_jobs else Claim.ALL


def forget_all() -> None:
    _interests.clear()
    _holders.clear()


def _likely_next(in_play: list[Interest], holder: Interest | None) -> Interest:
    """Whoever is typing, or else waiting. Among equals, the story already read keeps its place."""
    began = {each: drafts.of(each.story_id).typing_since for each in in_play}
    typing = {each: since for each, since in began.items() if since is not None}
    likely = list(typing) or [each for each in in_play if each.has_asked] or in_play
    if holder and holder in likely:
        return holder
    return min(likely, key=lambda each: typing.get(each, -each.played_at))
