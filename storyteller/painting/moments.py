"""The narrator choosing moments to paint.

Only a narration that has just been written is ever put to it, and only once. So Undo, Redo, an
import and a restart ask nothing, and there is nothing to record.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from memory.scene import Job
from stories.history.line import Line
from stories.models import Passage, Picture
from storyteller import background
from storyteller.painting import board, describing, studio
from storyteller.painting.describing import Brief
from storyteller.painting.models import art_of, picture_server

_offered: dict[int, Passage] = {}
_chosen: dict[int, int] = {}  # The passage that the narrator has said yes to, and is to describe.
# It may have failed, or been cancelled or removed. The gap still runs from it.
_last_turn: dict[int, int] = {}


def offer(narration: Passage) -> None:
    """From any thread. It makes no query: whether to ask is left until the story is at rest."""
    if narration.take == 1:
        _offered[narration.story_id] = narration


def due(head: Passage) -> Iterator[Job]:
    if _offered.get(head.story_id) != head:
        return
    if not _may_choose(head):
        _forget(head)
    elif _chosen.get(head.story_id) == head.pk:
        brief = describing.brief_for(head)
        yield Describe(head, brief.question, describing.SCHEMA, describing.MAX_TOKENS, brief)
    else:
        yield Judge(head, describing.judging(head), describing.VERDICT, describing.VERDICT_TOKENS)


def forget_all() -> None:
    for each in (_offered, _chosen, _last_turn):
        each.clear()


@dataclass(frozen=True)
class Question:
    anchor: Passage
    question: str
    schema: Mapping[str, Any]
    max_tokens: int

    @property
    def since(self) -> int:
        return self.anchor.depth

    @property
    def alone(self) -> str:
        return self.question  # It quotes the passage.

    @property
    def is_summary(self) -> bool:
        return False


@dataclass(frozen=True)
class Judge(Question):
    def finish(self, answer: str, *, cut: bool) -> None:
        if describing.is_worth_painting(answer):
            _chosen[self.anchor.story_id] = self.anchor.pk
        else:
            _forget(self.anchor)


@dataclass(frozen=True)
class Describe(Question):
    brief: Brief

    def finish(self, answer: str, *, cut: bool) -> None:
        _forget(self.anchor)
        _last_turn[self.anchor.story_id] = self.anchor.turn
        if (server := picture_server()) and not self.anchor.pictures.exists():
            painting = board.Painting(self.anchor, None, *self.brief.read(answer))
            background.spawn(studio.commission(painting, server))


def _may_choose(head: Passage) -> bool:
    gap = art_of(head.story_id).gap
    if gap is None or not picture_server():
        return False
    if abs(head.turn - _last_turn.get(head.story_id, -gap)) < gap:
        return False
    if any(not each.is_over for each in board.of(head.story_id)):
        return False  # A slow server sets the pace.
    # A turn is two passages at most.
    lately = Line.to(head).passages(head.depth - 2 * gap).filter(turn__gt=head.turn - gap)
    return not Picture.objects.filter(passage__in=lately).exclude(prompt="").exists()


def _forget(passage: Passage) -> None:
    if _offered.get(passage.story_id) == passage:
        _offered.pop(passage.story_id, None)
