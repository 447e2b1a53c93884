"""Finding the pieces that bear on a text, by its words and by its meaning."""

import json
import math
from dataclasses import dataclass

import msgspec
from django.db import connection

from memory.recall import words
from memory.recall.embedding import space_number
from memory.recall.models import ID_BITS
from memory.recall.pieces import WORDS_SQL
from memory.scene import Scene
lazy from memory.recall import vectors

TERMS = 24  # Of a long text, the last.
HITS_A_TERM = 200  # A commoner term gives its newest pieces only.
BY_WORDS, BY_MEANING = 24, 128  # Candidates.
BYTES_A_PIECE = 110
UNKNOWN_TERM = 0.5  # The weight of a term that the story has never used, which nothing can match.


@dataclass
class Found:
    id: int
    words: str
    end: int
    terms: frozenset[str]
    passage_id: int | None
    depth: int
    turn: int | None
    kind: str | None
    author_id: int | None
    made_as_id: int | None
    memory_id: int | None
    version: int | None
    document: str | None
    charge: int
    shared: float = 0  # How much of the text's wording it has, from 0 to 1, rare terms first.
    rarity: float = 0  # The weight of those terms together. One that is used once weighs 1.
    nearness: float | None = None  # In meaning, from 0 for the usual piece to 1.


@dataclass(frozen=True)
class Search:
    terms: frozenset[str]
    weight: float  # Of all those terms.
    found: list[Found]


def search(scene: Scene, text: str) -> Search:
    """Candidates from the line, outside the window, with what speaks for each."""
    before = min(scene.start.depth + bool(scene.start.tail), scene.line.depth + 1)
    terms = words.terms(text)[-TERMS:]
    ids, weights = _by_words(scene, terms, before)
    probe, space = None, -1
    if scene.vector:
        space = space_number(scene.vector.space)
        probe = vectors.probe(scene.vector.values, scene.story.pk, space, before, BY_MEANING)
        ids += probe.nearest
    found, packed = _fetch(scene, ids, space) if ids else ([], [])
    total = sum(weights.values())
    for piece in found:
        piece.rarity = sum(weight for term, weight in weights.items() if term in piece.terms)
        piece.shared = piece.rarity / (total or 1)
    if probe and found:
        for piece, nearness in zip(found, probe.nearness(packed), strict=True):
            piece.nearness = nearness
    return Search(frozenset(terms), total, [p for p in found if not _in_window(p, scene)])


def _by_words(scene: Scene, terms: list[str], before: int) -> tuple[list[int], dict[str, float]]:
    """The best matches, and each term's weight. Only this line's past decides what is rare."""
    if not terms:
        return [], {}
    story_id = scene.story.pk
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT
                (SELECT json_group_array(rowid) FROM (
                    SELECT rowid FROM recall_words
                    WHERE recall_words MATCH term.value AND rowid < %s ORDER BY rowid DESC LIMIT %s
                )),
                (SELECT total(extent) FROM stories_passage WHERE id = %s)
                    + (SELECT total(length) FROM recall_document WHERE story_id = %s)
            FROM json_each(%s) term
            """,
            [
                before << ID_BITS,
                HITS_A_TERM,
                scene.passages[0].pk if scene.passages else None,
                story_id,
                json.dumps([f'"{story_id}x{term}"' for term in terms]),
            ],
        )
        rows = cursor.fetchall()
    weights: dict[str, float] = {}
    sums: dict[int, float] = {}
    for term, (listed, size) in zip(terms, rows, strict=True):
        slots = msgspec.json.decode(listed)
        uses: float = len(slots)
        if uses == HITS_A_TERM:  # Suppose that it was as common earlier on.
            uses *= before / (before - (slots[-1] >> ID_BITS))
        pieces = max(size / BYTES_A_PIECE, uses * 2, 20)
        weight = weights[term] = 1 - math.log(uses, pieces) if uses else UNKNOWN_TERM
        again = {slot: sums[slot] + weight for slot in sums.keys() & slots}
        sums |= dict.fromkeys(slots, weight) | again
    best = sorted(sums, key=sums.__getitem__, reverse=True)[:BY_WORDS]
    return [slot % 2**ID_BITS for slot in best], weights


def _fetch(scene: Scene, ids: list[int], space: int) -> tuple[list[Found], list[bytes]]:
    """The index may lag behind a change of line, so this is what keeps other storylines out."""
    on_line, line = scene.line.holds_sql("p.passage_id")
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            SELECT p.id, {WORDS_SQL}, p."end", p.terms, iif(p.space = %s, p.vector, x''),
                p.passage_id, coalesce(passage.depth, 0), passage.turn, passage.kind,
                passage.author_id, passage.made_as_id, memory.id, memory.version, document.name,
                p.charge
            FROM recall_piece p
            LEFT JOIN stories_passage passage ON passage.id = p.passage_id
            LEFT JOIN recall_memory memory ON memory.id = p.memory_id
            LEFT JOIN recall_document document ON document.id = p.document_id
            WHERE p.id IN (SELECT value FROM json_each(%s)) AND +p.story_id = %s
                AND p.terms != '' AND memory.pinned IS NOT 1
                AND (p.passage_id IS NULL OR {on_line})
            """,
            [space, json.dumps(ids), scene.story.pk, *line],
        )
        rows = cursor.fetchall()
    found = [Found(r[0], r[1], r[2], frozenset(r[3].split()), *r[5:]) for r in rows]
    return found, [row[4] for row in rows]


def _in_window(piece: Found, scene: Scene) -> bool:
    if piece.memory_id or not scene.start.tail or piece.depth != scene.start.depth:
        return False
    return piece.end - len(piece.words) >= len(scene.passages[0].text) - scene.start.tail
