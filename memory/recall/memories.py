"""Short memories: those that the model draws from the story, and what players do with them."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memory.recall import pieces, words
from memory.recall.models import MEMORY_LENGTH, Memory, Piece
from stories.history.line import Line, is_on_line
from stories.models import Passage

COMPARED = 200  # How many earlier memories a new one is checked against. Recall catches the rest.
BATCH = 400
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
    Memory.objects.bulk_create(new)
    index_new(own)


@transaction.atomic
def save(memory: Memory) -> None:
    """Store one that a player has written, edited, forgotten or brought back."""
    memory.indexed = False
    memory.save()
    Piece.objects.filter(memory=memory).delete()
    index_new(Memory.objects.filter(pk=memory.pk))


def index_new(memories: QuerySet[Memory]) -> None:
    """Index a batch of one story's. Call it in a transaction."""
    listed = Piece.objects.filter(passage=OuterRef("anchor"), memory=None, listed=True)
    new = memories.filter(indexed=False).annotate(depth=F("anchor__depth"), listed=Exists(listed))
    batch = list(new[:BATCH])
    # A memory that the model drew is searched exactly when its anchor is.
    rows: defaultdict[bool, list[pieces.Row]] = defaultdict(list)
    for memory in batch:
        if not memory.forgotten:
            row = pieces.of_memory(memory, memory.depth or 0)
            rows[memory.listed or not row.depth].append(row)
    for is_listed, some in rows.items():
        pieces.store(batch[0].story_id, some, listed=is_listed)
    Memory.objects.filter(pk__in=[memory.pk for memory in batch]).update(indexed=True)
