"""Making index rows, for passages, documents and memories alike."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db import connection

from memory.recall import words
from memory.recall.models import Memory

SHORT = 4000  # Characters. A longer passage is slow to read for one piece, so its pieces copy it.
DEPTHS_A_SHELF = 128
# Shelves are numbered so that the higher is the sooner embedded: a player's own words, then the
# story from its newest turn back, then long texts.
OWN_SHELF = 2**30
CHARACTERS_A_SHELF = 2**16
SHELVES_A_DOCUMENT = 2**10
# Charges, in hundredths of a score. The figures come from the tuning sets.
CHARACTERS_A_POINT = 10
FOR_A_CRY = 6
FOR_A_MISSING_TERM, TERMS_OF_A_FACT = 3, 4
_CRY = re.compile(r"[?!？！؟]\W{0,8}$")
# The words of the piece `p`, which is joined to its `passage`.
WORDS_SQL = "coalesce(nullif(p.copy, ''), substr(passage.text, p.start + 1, p.\"end\" - p.start))"


class Row(NamedTuple):
    passage_id: int | None
    memory_id: int | None
    document_id: int | None
    depth: int
    start: int
    end: int
    shelf: int
    charge: int
    terms: str
    copy: str


def shelf_at(depth: int) -> int:
    return depth // DEPTHS_A_SHELF


def of_passage(passage_id: int, depth: int, text: str, start: int = 0) -> Iterator[Row]:
    for begin, end in words.split(text, start):
        own = text[begin:end]
        copy = own if len(text) > SHORT else ""
        yield Row(passage_id, None, None, depth, begin, end, shelf_at(depth), *_weigh(own), copy)


def of_document(document_id: int, text: str, offset: int) -> Iterator[Row]:
    """`text` is the part of the document that begins at `offset`."""
    for begin, end in words.split(text):
        own, start = text[begin:end], offset + begin
        shelf = -document_id * SHELVES_A_DOCUMENT - start // CHARACTERS_A_SHELF
        yield Row(None, None, document_id, 0, start, offset + end, shelf, *_weigh(own), own)


def of_memory(memory: Memory, anchor_depth: int) -> Row:
    depth = 0 if memory.in_players_words else anchor_depth
    shelf, text = shelf_at(depth) if depth else OWN_SHELF, memory.text
    return Row(memory.anchor_id, memory.pk, None, depth, 0, len(text), shelf, *_weigh(text), text)


def store(story_id: int, rows: Iterable[Row], *, listed: bool = True) -> None:
    """In one statement, because FTS5 writes a new segment after each."""
    columns = ", ".join(f'"{name}"' for name in Row._fields)
    values = ", ".join(f"json_extract(value, '$[{at}]')" for at in range(len(Row._fields)))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO recall_piece (story_id, listed, space, vector, {columns}) "
            f"SELECT %s, %s, 0, x'', {values} FROM json_each(%s)",
            [story_id, listed, json.dumps(list(rows), ensure_ascii=False)],
        )


def _weigh(text: str) -> tuple[int, str]:
    """Its charge and its terms. Length is dear, and a cry or a question seldom holds a fact."""
    terms = words.terms(text)
    charge = len(text) // CHARACTERS_A_POINT + FOR_A_CRY * bool(_CRY.search(text))
    return charge + FOR_A_MISSING_TERM * max(TERMS_OF_A_FACT - len(terms), 0), " ".join(terms)
