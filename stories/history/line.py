"""Reading the current line. The cost ignores the story's length, forks and retries."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from django.db import connection, transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from stories.models import LineStep, Passage
from stories.prepared import first, prepared


@dataclass(frozen=True)
class Line:
    """The story as far as one depth, which is never past the head."""

    story_id: int
    depth: int

    @classmethod
    def to(cls, passage: Passage) -> Self:
        """The line as far as a passage that is on it."""
        return cls(passage.story_id, passage.depth)

    def passages(self, first: int = 1) -> QuerySet[Passage]:
        """From depth `first` on, oldest first."""
        return Passage.objects.filter(
            step__story=self.story_id, step__depth__range=(first, self.depth)
        ).order_by("step__depth")

    def at(self, depth: int) -> Passage:
        return self.run(depth, depth)[0]

    def run(self, first: int, last: int | None = None) -> list[Passage]:
        """As `passages`, for when nothing is to be added to the query. It is much quicker."""
        return _run(self.story_id, first, self.depth if last is None else min(last, self.depth))

    def turns(self, first: int, last: int) -> list[Passage]:
        """The passages of these turns."""
        # Every turn has one passage or two, which bounds the search for the first.
        depths = range(first, min(2 * first, self.depth + 1))
        start = first + bisect_left(depths, first, key=lambda depth: self.at(depth).turn)
        passages = self.run(start, start + 2 * (last - first) + 1)
        return [passage for passage in passages if passage.turn <= last]

    def holds(self, anchor: str) -> Q:
        """Matches the rows whose `anchor` field names a passage of this line."""
        return Q(
            **{f"{anchor}__step__story": self.story_id, f"{anchor}__step__depth__lte": self.depth}
        )

    def holds_sql(self, column: str) -> tuple[str, list[int]]:
        """`holds` for raw SQL: a condition on a column of passage ids, and its parameters."""
        return (
            f"EXISTS (SELECT 1 FROM stories_linestep s WHERE s.passage_id = {column} "
            "AND s.story_id = %s AND s.depth <= %s)",
            [self.story_id, self.depth],
        )

    def find(self, passage_id: int) -> Passage | None:
        return first(_found(self.story_id, self.depth, passage_id))


@prepared
def _run(story_id: int, first: int, last: int) -> QuerySet[Passage]:
    return Line(story_id, last).passages(first)


@prepared
def _found(story_id: int, depth: int, passage_id: int) -> QuerySet[Passage]:
    return Line(story_id, depth).passages().filter(pk=passage_id)


@prepared
def _step(story_id: int, depth: int) -> QuerySet[LineStep, int]:
    return LineStep.objects.filter(story=story_id, depth=depth).values_list("pk", flat=True)


@prepared
def _last_take(parent_id: int) -> QuerySet[Passage, int]:
    takes = Passage.objects.filter(parent=parent_id).order_by("-take")
    return takes.values_list("take", flat=True)[:1]


def takes_under(parent: Passage) -> int:
    return first(_last_take(parent.pk)) or 0


def with_takes(passages: QuerySet[Passage]) -> QuerySet[Passage]:
    """Add `takes`: how many passages share each one's parent."""
    siblings = Passage.objects.filter(parent=OuterRef("parent")).order_by("-take")
    return passages.annotate(takes=Subquery(siblings.values("take")[:1]))


@contextmanager
def snapshot() -> Iterator[None]:
    """Make several reads that agree with each other, without holding up a writer."""
    connection.ensure_connection()
    writing = connection.transaction_mode  # type: ignore[attr-defined]
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic(savepoint=False):
            yield
    finally:
        connection.transaction_mode = writing  # type: ignore[attr-defined]


# What follows sees past the head: it is for Redo, placement and the map, and never for a prompt.


def after(passage: Passage, count: int) -> list[Passage]:
    """What comes next on the line."""
    return _run(passage.story_id, passage.depth + 1, passage.depth + count)


def continues(passage: Passage) -> bool:
    return bool(_step(passage.story_id, passage.depth + 1))


def is_on_line(passage: Passage) -> bool:
    return _step(passage.story_id, passage.depth) == [passage.pk]


def tip(story_id: int) -> Passage:
    return Passage.objects.filter(step__story=story_id).order_by("-step__depth")[0]
