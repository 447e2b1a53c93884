"""Reading the current line. The cost ignores the story's length, forks and retries."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from django.db import connection, transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from stories.models import LineStep, Passage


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
        return self.passages(depth)[0]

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
        return self.passages().filter(pk=passage_id).first()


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
    return list(Line(passage.story_id, passage.depth + count).passages(passage.depth + 1))


def continues(passage: Passage) -> bool:
    return LineStep.objects.filter(story=passage.story_id, depth=passage.depth + 1).exists()


def is_on_line(passage: Passage) -> bool:
    return LineStep.objects.filter(pk=passage.pk).exists()


def tip(story_id: int) -> Passage:
    return Passage.objects.filter(step__story=story_id).order_by("-step__depth")[0]
