"""Which pieces lack a vector, and keeping the vectors that come back."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import Max

from memory.recall.models import Shelf
from memory.recall.pieces import OWN_SHELF, WORDS_SQL, shelf_at
from stories.history.line import Line
from stories.models import Head
lazy from memory.recall.shelves import restock
lazy from memory.recall.vectors import pack

PIECES_A_BATCH = 32


def space_number(name: str) -> int:
    return zlib.crc32(name.encode()) // 2 + 1


def latest_space(story_id: int) -> int | None:
    """That of the vectors which were stored last."""
    newest = Shelf.objects.filter(story=story_id).aggregate(pk=Max("pk"))["pk"]
    return Shelf.objects.filter(pk=newest).values_list("space", flat=True).first()


@dataclass(frozen=True)
class Unembedded:
    story_id: int
    space: int
    ids: Sequence[int]
    shelves: set[int]
    texts: Sequence[str]

    def finish(self, vectors: Sequence[Sequence[float]]) -> None:
        # A piece's words never change: a correction makes new pieces, with new ids.
        rows = [(self.space, pack(v), pk) for v, pk in zip(vectors, self.ids, strict=True)]
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE recall_piece SET space = %s, vector = %s WHERE id = %s", rows
            )
            restock(self.story_id, self.shelves, self.space)


def unembedded(story_id: int, space: str) -> Unembedded | None:
    """A few texts with no vector in this space, the most useful first. None is past the head."""
    depth = Head.objects.filter(pk=story_id).values_list("passage__depth", flat=True).first() or 0
    on_line, line = Line(story_id, depth).holds_sql("p.passage_id")
    number = space_number(space)
    with connection.cursor() as cursor:
        # As ranges, since "not equal" would read through every piece that is done. Within
        # a shelf they go in order, because rows that grow from last to first leave pages half full.
        for spaces in ((0, number - 1), (number + 1, 2**31)):
            cursor.execute(
                f"SELECT p.id, p.shelf, {WORDS_SQL} FROM recall_piece p "
                "LEFT JOIN stories_passage passage ON passage.id = p.passage_id "
                "WHERE p.story_id = %s AND p.listed AND p.space BETWEEN %s AND %s "
                "AND (p.shelf <= %s OR p.shelf = %s) "
                f"AND (p.passage_id IS NULL OR {on_line}) "
                "ORDER BY p.space, p.shelf DESC, p.id LIMIT %s",
                [story_id, *spaces, shelf_at(depth), OWN_SHELF, *line, PIECES_A_BATCH],
            )
            if rows := cursor.fetchall():
                ids, shelves, texts = zip(*rows, strict=True)
                return Unembedded(story_id, number, ids, set(shelves), texts)
    return None
