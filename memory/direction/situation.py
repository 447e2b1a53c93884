"""Where direction stands on a line, and what a player can do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from django.db.models import QuerySet
from django.db.models.functions import Right

from memory.direction import intervals
from memory.direction.models import DIRECTION_LENGTH, Answer, Suggestion
from memory.direction.review import COMPARED, Narrated, Review, decide
from memory.world.state import open_threads
from stories.history.line import Line
from stories.models import Kind, Passage
from stories.prepared import first, prepared

STEERED = 3  # The narrations that a chosen direction steers.
THREADS = 5
READ = 2000  # Characters at the end of each narration.


@dataclass(frozen=True)
class Situation:
    review: Review | None
    answer: Answer | None
    suggestion: Suggestion | None  # The newest since the answer.
    steering: str
    is_new: bool  # Whether the review fell due with the newest narration.

    @property
    def is_open(self) -> bool:
        """Whether the player is being offered a choice."""
        return bool(self.review or (self.suggestion and self.suggestion.asked))

    @property
    def name(self) -> str:
        """Changes with each answer, so that a card left open elsewhere can't answer twice."""
        return f"{self.answer.pk}:{self.answer.direction}" if self.answer else ""


def on(line: Line) -> Situation:
    answer = last_answer(line)
    since = answer.depth if answer else 0
    interval = intervals.in_force(line.story_id)
    rows = _newest(max(interval, COMPARED) + 1)(line.story_id, since + 1, line.depth)
    told = [Narrated(*row) for row in reversed(rows)]
    review = decide(told, interval)
    return Situation(
        review=review,
        is_new=bool(review) and not decide(told[:-1], interval),
        answer=answer,
        suggestion=first(_suggestion(line.story_id, since, line.depth)),
        steering=answer.direction if answer and len(told) < STEERED else "",
    )


def last_answer(line: Line) -> Answer | None:
    return first(_last_answer(line.story_id, line.depth))


@prepared
def _last_answer(story_id: int, depth: int) -> QuerySet[Answer]:
    return Answer.on(Line(story_id, depth))[:1]


@prepared
def _suggestion(story_id: int, since: int, depth: int) -> QuerySet[Suggestion]:
    return Suggestion.on(Line(story_id, depth), since)[:1]


@cache
def _newest(count: int) -> Callable[[int, int, int], list[tuple[int, str]]]:
    """One for each count, since a slice is part of the SQL."""

    @prepared
    def rows(story_id: int, since: int, depth: int) -> QuerySet[Passage, tuple[int, str]]:
        told = narrations(Line(story_id, depth), since).reverse()
        return told.values_list("turn", Right("text", READ))[:count]

    return rows


def narrations(line: Line, first: int) -> QuerySet[Passage]:
    """The accepted turns from a depth on. Other takes and failed turns are on no line."""
    return line.passages(first).filter(kind=Kind.NARRATION)


def answer(head: Passage, direction: str) -> None:
    """Take a direction or, with none, dismiss the review.

    It is put on the turn's input too, so that it holds for a Retry: unless it tells of this take.
    """
    anchors, parent = [head], head.parent
    of_take = parent is not None and direction in _drawn_from(head, parent)
    if parent and head.answers(parent) and not of_take:
        anchors.append(parent)
    for at in anchors:
        _put(at, direction, of_take=of_take)
    # So that any suggestion found at an answer's own passage is one that came after it.
    Suggestion.objects.filter(anchor__in=anchors).delete()


def before_retry(take: Passage, parent: Passage) -> None:
    """A Continue has no input to hold its answer, so that moves to where the new take begins.

    Not sooner, or Undo would no longer take the answer back.
    """
    if not parent.is_input and (chosen := Answer.objects.filter(pk=take.pk, of_take=False).first()):
        _put(parent, chosen.direction, of_take=False)
        Suggestion.objects.filter(anchor=parent).delete()


def _put(at: Passage, direction: str, *, of_take: bool) -> None:
    place = {"anchor": at, "story_id": at.story_id, "depth": at.depth}
    Answer(direction=direction, of_take=of_take, **place).save()


def threads(line: Line) -> list[str]:
    return [thread[:DIRECTION_LENGTH].strip() for thread in open_threads(line)[:THREADS]]


def _drawn_from(take: Passage, parent: Passage) -> set[str]:
    suggested = Suggestion.objects.filter(anchor=take).values_list("directions", flat=True).first()
    return {*(suggested or ()), *threads(Line.to(take))} - {*threads(Line.to(parent))}


def ask(head: Passage) -> None:
    Suggestion(anchor=head, story_id=head.story_id, depth=head.depth, asked=True).save()
