"""Checking and rebuilding the index, for the doctor."""

from importlib import import_module

from django.db import DatabaseError, connection, transaction

from storyteller.search import index
from storyteller.search.index import ID_BITS

LONGEST_TERM = 32_768  # Bytes. FTS5 cuts a longer one.

_SCHEMA = "storyteller.search.migrations.0001_initial"
_HELD = "SELECT CAST(term AS BLOB), doc FROM temp.search_terms"
_AS_INDEXED = f"""
SELECT (story_id << {ID_BITS}) + id, text FROM stories_passage
WHERE (story_id << {ID_BITS}) + id NOT IN (SELECT entry FROM search_due)
UNION ALL SELECT entry, indexed_text FROM search_due WHERE indexed_text IS NOT NULL
"""


def is_sound() -> bool:
    """Whether the index holds just the terms of the texts that it was given."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        if not {name for (name,) in cursor} >= set(import_module(_SCHEMA).TRIGGERS):
            return False
        try:
            cursor.execute(
                "CREATE VIRTUAL TABLE IF NOT EXISTS temp.search_terms "
                "USING fts5vocab(main, search_words, instance)"
            )
            held = sum(map(hash, cursor.execute(_HELD)))
            return held == sum(
                hash((term, entry))
                for entry, text in cursor.execute(_AS_INDEXED)
                for term in {each[:LONGEST_TERM] for each in index.terms(text).encode().split()}
            )
        except DatabaseError:
            return False


def rebuild() -> None:
    schema = import_module(_SCHEMA)
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in (*schema.DROP, *schema.CREATE):
            cursor.execute(statement)
    index.catch_up()
