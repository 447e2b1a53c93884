"""Every write to a world. Each runs in its caller's transaction, and keeps the snapshots right."""

import zlib
from collections.abc import Iterable, Sequence

import msgspec
from django.utils.translation import gettext as _

from memory.world import describing, state, trackers
from memory.world import events as e
from memory.world.folding import Origin
from memory.world.models import Record, Snapshot, World
from memory.world.trackers import Tracker
from stories.history import writing
from stories.history.change import Change, Refused, Stale, current
from stories.models import Passage


def record(passage: Passage, happened: Iterable[e.Event]) -> None:
    """Add to what a passage did, however late."""
    row = Record.objects.filter(pk=passage.pk).first() or Record(passage=passage)
    save(row, passage, [*e.decode(row.events), *happened])


def save(row: Record, passage: Passage, happened: Sequence[e.Event]) -> None:
    # Arriving comes first, since it leaves behind whoever was present.
    stored = e.encode(sorted(happened, key=lambda event: not isinstance(event, e.Reached)))
    differs, row.events = stored != row.events, stored
    row.save()
    if differs:
        state.events_changed(passage)
        _keep_snapshots(passage.story_id)


def adjust(change: Change, wanted: Iterable[e.Event]) -> Passage:
    """Add a turn with those of the events that change anything."""
    world = World.of(change.head.story_id)
    now, origin = state.at(change.line, world, keep=True), Origin(0, 0, 0, by_player=True)
    happened = [event for event in wanted if now.apply(event, origin, world.trackers)]
    if not happened:
        raise Refused(_("That is how things stand already, so nothing was changed."))
    try:
        e.decode(stored := e.encode(happened))
    except msgspec.ValidationError as error:
        raise Refused(str(error)) from None
    text = "\n".join(describing.event(event, world.trackers) for event in happened)
    passage = writing.adjust(change, text)
    Record.objects.create(passage=passage, events=stored)
    return passage


def mark_of(suggestion: e.Event) -> int:
    """Names a suggestion by what it says, so that a stale button can't accept another."""
    return zlib.crc32(e.encode([suggestion]).encode())


def settle(change: Change, passage: Passage, mark: int, *, accept: bool) -> None:
    """An accepted suggestion joins the events of the passage that it came from."""
    row = Record.objects.filter(pk=passage.pk).first()
    offered = e.decode(row.suggestions) if row else []
    chosen = [event for event in offered if mark_of(event) == mark]
    if row is None or not chosen:
        raise Stale
    row.suggestions = e.encode(event for event in offered if event not in chosen)
    save(row, passage, e.decode(row.events) + (chosen if accept else []))
    change.redraw(passage.depth)


def define(world: World, definitions: Iterable[Tracker]) -> None:
    world.definitions = trackers.encode(definitions)
    world.save()
    # Starting values and bounds are folded into every snapshot.
    Snapshot.objects.filter(passage__story=world.story_id).delete()
    _keep_snapshots(world.story_id)


def _keep_snapshots(story_id: int) -> None:
    state.at(current(story_id).line, keep=True)
