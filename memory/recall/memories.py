"""Short memories: those that the model draws from the story, and what players do with them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F, Q, QuerySet

from memory.recall import pieces, words
from memory.recall.models import MEMORY_LENGTH, Memory, Piece
from stories.history.line import Line, is_on_line
from stories.models import Passage

COMPARED = 200  # How many earlier memories a new one is checked against. Recall catches the rest.
UNTOUCHED = Q(text=F("drawn"), pinned=False, forgotten=False)


def holding(line: Line) -> QuerySet[Memory]:
    """Those that apply on a line, forgotten ones included."""
    return Memory.objects.filter(Q(anchor=None) | line.holds("anchor"), story=line.story_id)


@transaction.atomic
def distil(anchor: Passage, first_depth: int, texts: Iterable[str]) -> None:
    """Keep what the model drew from the stretch between `first_depth` and `anchor`.

    They replace what it drew from there before, except for what a player has touched.
    """
    fresh = [tidy for text in texts if (tidy := " ".join(text.split())[:MEMORY_LENGTH])]
    if not fresh:
        return
    own = Memory.objects.filter(anchor=anchor)
    own.filter(UNTOUCHED).exclude(text__in=fresh).delete()
    # Off the line, only the anchor's own memories are known to apply wherever it does.
    earlier = holding(Line.to(anchor)) if is_on_line(anchor) else own
    rivals = [*own, *earlier.order_by("-pk")[:COMPARED], *earlier.filter(forgotten=True)]
    known = [set(words.terms(text)) for text in {t for m in rivals for t in (m.text, m.drawn)}]
    new = []
    for text in fresh:
        terms = set(words.terms(text))
        if terms and not any(words.repeats(terms, other) for other in known):
            known.append(terms)
            new.append(
                Memory(
                    story_id=anchor.story_id,
                    anchor=anchor,
                    first_depth=first_depth,
                    drawn=text,
                    text=text,
                )
            )
    rows = [pieces.of_memory(memory, anchor.depth) for memory in Memory.objects.bulk_create(new)]
    pieces.store(anchor.story_id, rows, listed=pieces.is_listed(anchor))


@transaction.atomic
def save(memory: Memory) -> None:
    """Store one that a player has written, edited, forgotten or brought back."""
    memory.save()
    Piece.objects.filter(memory=memory).delete()
    if not memory.forgotten:
        anchor = memory.anchor
        row = pieces.of_memory(memory, anchor.depth if anchor else 0)
        listed = anchor is None or not row.depth or pieces.is_listed(anchor)
        pieces.store(memory.story_id, [row], listed=listed)
