"""The world at a point on the line: the nearest snapshot, and the few events after it."""

import zlib
from typing import Any

import msgspec
from django.db import OperationalError, transaction
from django.db.models import QuerySet

from memory.world import events
from memory.world.folding import Origin, State
from memory.world.models import Snapshot, World
from stories import bulk
from stories.history.line import Line
from stories.history.tree import beneath
from stories.models import Head, Kind, Passage
from stories.prepared import prepared

EVERY = 48  # Passages from one snapshot to the next.

_decoder = msgspec.msgpack.Decoder(State)


def at(line: Line, world: World | None = None, *, keep: bool = False) -> State:
    """With `keep`, in a transaction, it stores the snapshots that it lacked."""
    trackers = (world or World.of(line.story_id)).trackers
    first = line.depth - line.depth % EVERY
    rows = _rows(line.story_id, max(first, 1), line.depth)
    if first and rows and rows[0][-1] is None:
        kept = line.passages().filter(world_snapshot__isnull=False).reverse()
        rows = _rows(line.story_id, kept.values_list("depth", flat=True).first() or 1, line.depth)
    state, lacked = State(), []
    for passage_id, depth, turn, kind, happened, stored in rows:
        if stored is not None:
            state = _decoder.decode(zlib.decompress(stored))
            continue
        state.narrations += kind == Kind.NARRATION
        if happened:
            origin = Origin(passage_id, depth, turn, kind == Kind.ADJUSTMENT)
            for event in events.decode(happened):
                state.apply(event, origin, trackers)
        if keep and depth % EVERY == 0:
            packed = zlib.compress(msgspec.msgpack.encode(state))
            lacked.append((passage_id, packed))
    if lacked:
        _keep(lacked)
    return state


def _keep(snapshots: list[tuple[int, bytes]]) -> None:
    """SQLite refuses a reader's write if anyone has written since. Then they wait for next time."""
    try:
        bulk.insert(Snapshot, "passage_id state", snapshots)
    except OperationalError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise


def open_threads(line: Line) -> list[str]:
    """What is unresolved, oldest first."""
    return [thread.name for thread in at(line).threads.values()]


def events_changed(passage: Passage) -> None:
    """Drop the snapshots that folded in this passage's old events, on every storyline."""
    Snapshot.objects.filter(passage__in=beneath(passage)).delete()


def snapshots_are_sound(story_id: int) -> bool:
    stored = Snapshot.objects.filter(passage__story=story_id).values_list("state", flat=True)
    try:
        for packed in stored.iterator(64):
            _decoder.decode(zlib.decompress(packed))
    except zlib.error, msgspec.DecodeError:
        return False
    return True


@transaction.atomic
def rebuild_snapshots(story_id: int) -> None:
    Snapshot.objects.filter(passage__story=story_id).delete()
    at(Line.to(Head.objects.get(pk=story_id).passage), keep=True)


@prepared
def _rows(story_id: int, first: int, last: int) -> QuerySet[Passage, tuple[Any, ...]]:
    passages = Line(story_id, last).passages(first)
    return passages.values_list(
        "pk", "depth", "turn", "kind", "world_record__events", "world_snapshot__state"
    )
