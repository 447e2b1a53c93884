"""Keeping the index in step with the current line and the documents, a short step at a time.

The listed pieces are those of one line, from its opening on with no gap. So the deepest of them
says both whether the line has changed and where to go on from.
"""

import threading
from dataclasses import dataclass, field
from itertools import islice

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet
from django.db.models.functions import Substr

from memory.recall import memories, pieces, sources, words
from memory.recall.models import Document, Memory, Piece
from memory.recall.pieces import OWN_SHELF, Row
from stories.history.line import Line, snapshot
from stories.models import Head, Kind, Passage
lazy from memory.recall.shelves import restock

PIECES_A_STEP = 800
PASSAGES_A_STEP = 256
CHARACTERS_A_STEP = 100_000

_stepping = threading.Lock()  # Or two callers would work out the same step, and one in vain.


@dataclass
class Step:
    add: list[Row] = field(default_factory=list)
    show: list[int] = field(default_factory=list)  # Passages whose pieces are there already.
    hide: list[int] = field(default_factory=list)


def index(story_id: int) -> bool:
    """Do one short step of the work that needs no model. Returns whether there may be more."""
    with _stepping:
        return _step(story_id)


def _step(story_id: int) -> bool:
    # The slow part is done without the write lock, and dropped if the story changed meanwhile.
    with snapshot():
        state = _state(story_id)
        step = state and (_next_on_line(Line(story_id, state[0])) or _next_document(story_id))
    if not step:
        return _index_memories(story_id)
    with transaction.atomic():
        source = step.add[0].document_id if step.add else None
        if _state(story_id) == state and (not source or sources.of(story_id).filter(pk=source)):
            _relist(story_id, step.hide, listed=False)
            _relist(story_id, step.show, listed=True)
            pieces.store(story_id, step.add)
    return True


def reindex(passage: Passage) -> None:
    """Index a passage's new wording, if its old one was indexed."""
    old = Piece.objects.filter(passage=passage, memory=None)
    if (listed := old.values_list("listed", flat=True).first()) is not None:
        old.delete()
        rows = pieces.of_passage(passage.pk, passage.depth, passage.text)
        pieces.store(passage.story_id, rows, listed=listed)


def deepest(story_id: int) -> QuerySet[Piece]:
    """The listed pieces of passages, from the last one back."""
    return Piece.objects.filter(
        story=story_id, listed=True, shelf__range=(0, OWN_SHELF - 1), memory=None
    ).order_by("-shelf", "-depth", "-pk")


def _state(story_id: int) -> tuple[int, int, int | None] | None:
    newest = Piece.objects.filter(story=story_id).order_by("-pk").values("pk")[:1]
    head = Head.objects.filter(pk=story_id).annotate(newest=newest)
    return head.values_list("passage__depth", "revision", "newest").first()


def _next_on_line(line: Line) -> Step | None:
    listed = deepest(line.story_id).values_list("passage", "passage__step", "depth")
    last_id, is_on_line, last_depth = listed.first() or (None, True, 1)
    if not is_on_line:
        return Step(hide=list({pk for pk, step, _ in listed[:PIECES_A_STEP] if not step}))
    step = Step()
    own = Piece.objects.filter(passage=OuterRef("pk"), memory=None).order_by("-pk")
    # A reply with nothing after it is in the window, and may be one of many retries.
    due = line.passages(last_depth).exclude(kind=Kind.NARRATION, continued=False)
    rows = due.annotate(done=own.values("end")[:1]).values_list("pk", "depth", "text", "done")
    for pk, depth, text, done in rows[:PASSAGES_A_STEP].iterator(8):
        if pk == last_id and done >= len(text):
            continue
        step.show.append(pk)
        if pk == last_id or done is None:
            found = pieces.of_passage(pk, depth, text, done or 0)
            step.add += islice(found, PIECES_A_STEP - len(step.add))
        # A passage that was left half indexed is finished before anything after it.
        if len(step.add) == PIECES_A_STEP or (done is not None and done < len(text)):
            break
    return step if step.show else None


def _next_document(story_id: int) -> Step | None:
    due = sources.of(story_id).filter(length__gt=F("indexed"))
    for pk, start in due.values_list("pk", "indexed")[:1]:  # type: ignore[misc]
        ahead = Substr("text", start + 1, CHARACTERS_A_STEP + words.LONGEST)
        text = Document.objects.values_list(ahead, flat=True).get(pk=pk)
        rows = islice(pieces.of_document(pk, text, start), PIECES_A_STEP)
        return Step(add=[row for row in rows if row.start < start + CHARACTERS_A_STEP])
    return None


def _index_memories(story_id: int) -> bool:
    new = Memory.objects.filter(story=story_id, indexed=False)
    if is_due := new.exists():
        with transaction.atomic():
            memories.index_new(new)
    return is_due


def _relist(story_id: int, passages: list[int], *, listed: bool) -> None:
    """Their vectors stay, so that coming back to a storyline embeds nothing again."""
    changed = Piece.objects.filter(passage__in=passages, depth__gt=0, listed=not listed)
    shelves = set(changed.exclude(space=0).values_list("shelf", flat=True))
    changed.update(listed=listed)
    if shelves:
        restock(story_id, shelves)
