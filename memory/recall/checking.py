"""Checking and rebuilding the index. It may lag behind a story, but must have no gaps."""

import struct
from importlib import import_module
from itertools import groupby

from django.db import DatabaseError, connection, transaction

from memory.recall import indexing
from memory.recall.models import ID_BITS, Memory, Piece, Shelf
from stories.erasing import erase
lazy from memory.recall.shelves import restock

TRIGGERS = ("piece_added", "piece_deleted", "piece_listed")
COVERED = """
SELECT p.id, p.parent_id, p.depth, count(*) = sum(piece.depth = p.depth),
    sum(piece."end" - piece.start) = max(piece."end"), max(piece."end") >= length(p.text)
FROM recall_piece piece JOIN stories_passage p ON p.id = piece.passage_id
WHERE piece.story_id = %s AND piece.listed AND piece.memory_id IS NULL GROUP BY p.id
"""


def words_are_sound() -> bool:
    """FTS5 can't check a table that keeps no content, so compare sums over every term."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        if not {name for (name,) in cursor} >= set(TRIGGERS):
            return False
        try:
            cursor.execute(
                "CREATE VIRTUAL TABLE IF NOT EXISTS temp.recall_terms "
                "USING fts5vocab(main, recall_words, instance)"
            )
            cursor.execute("SELECT term, doc FROM temp.recall_terms")
            found = sum(map(hash, cursor))
        except DatabaseError:
            return False
        cursor.execute(
            f"SELECT story_id, (depth << {ID_BITS}) + id, terms FROM recall_piece WHERE listed"
        )
        return found == sum(
            hash((f"{story_id}x{term}", row))
            for story_id, row, terms in cursor
            for term in terms.split()
        )


@transaction.atomic
def rebuild_words() -> None:
    schema = import_module("memory.recall.migrations.0001_initial")
    columns, condition = schema.entry("piece").split(" WHERE ")
    with connection.cursor() as cursor:
        for statement in (
            *(f"DROP TRIGGER IF EXISTS {name}" for name in TRIGGERS),
            "DROP TABLE IF EXISTS recall_words",
            *schema.WORDS,
            f"INSERT INTO recall_words (rowid, terms) SELECT {columns} "
            f"FROM recall_piece piece WHERE {condition} ORDER BY 1",
        ):
            cursor.execute(statement)


def pieces_are_sound(story_id: int) -> bool:
    """Every listed passage follows one that is listed whole, and every memory has its piece."""
    whole = set()
    with connection.cursor() as cursor:
        for pk, parent, depth, is_placed, is_unbroken, is_whole in cursor.execute(
            f"{COVERED} ORDER BY p.id", [story_id]
        ):
            if not (is_placed and is_unbroken and (depth == 1 or parent in whole)):
                return False
            if is_whole:
                whole.add(pk)
    memories = Memory.objects.filter(story=story_id, indexed=True, forgotten=False)
    return not memories.filter(pieces=None).exists()


def rebuild_pieces(story_id: int) -> None:
    """Background work embeds them again, once the story is open."""
    with transaction.atomic():
        Shelf.objects.filter(story=story_id).delete()
        erase(Piece.objects.filter(story=story_id))
        Memory.objects.filter(story=story_id).update(indexed=False)
    while indexing.index(story_id):
        pass


def shelves_are_sound(story_id: int) -> bool:
    """Each holds all its embedded pieces. It may still name deleted ones, which search skips."""
    embedded = Piece.objects.filter(story=story_id, listed=True).exclude(space=0).order_by("shelf")
    rows = embedded.values_list("shelf", "space", "depth", "pk", "vector").iterator()
    for number, group in groupby(rows, lambda row: row[0]):
        pieces = list(group)
        if len({row[1] for row in pieces}) > 1:
            continue  # It is part of the way to another model.
        wanted = {(depth << ID_BITS) + pk for _, _, depth, pk, vector in pieces if vector}
        shelf = Shelf.objects.filter(story=story_id, number=number).first() or Shelf()
        count = len(shelf.slots) // 8
        if not wanted <= set(struct.unpack_from(f"<{count}q", shelf.slots)):
            return False
        if len(shelf.charges) != count:
            return False
        if count and (not shelf.signs or len(shelf.signs) % len(shelf.slots)):
            return False
    return True


@transaction.atomic
def rebuild_shelves(story_id: int) -> None:
    numbers = Piece.objects.filter(story=story_id).values_list("shelf", flat=True).distinct()
    restock(story_id, list(numbers))
