"""“Previously…”, for a player who has been away. It is put together from what is stored."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from memory import sentences
from memory.summaries.models import Summary
from memory.world import state
from stories.history.line import Line
from stories.models import Head, Kind, Passage

ABSENCE = timedelta(days=3)
FEWEST_TURNS = 4  # A shorter story is its own recap.
LATEST_SUMMARIES = 2
MOST_NAMED = 5
# Characters.
STORY_SO_FAR, SUMMARY, MOVE, REPLY = 600, 350, 160, 280


@dataclass(frozen=True)
class Recap:
    played_at: datetime
    turn: int
    summaries: list[str]  # Oldest first.
    place: str
    people: list[str]
    items: list[str]
    threads: list[str]
    move: str
    reply: str


def after_absence(head: Head) -> Recap | None:
    """It makes no query unless one is due."""
    if timezone.now() - head.played_at < ABSENCE or head.passage.turn < FEWEST_TURNS:
        return None
    line = Line.to(head.passage)
    world = state.at(line)
    move, reply = _last_turn(line)
    return Recap(
        played_at=head.played_at,
        turn=head.passage.turn,
        summaries=_summaries(line),
        place=next((place.name for place in world.places.values()), ""),
        people=[each.name for each in world.people.values() if each.present][-MOST_NAMED:],
        items=[each.name for each in world.items.values()][-MOST_NAMED:],
        threads=[each.name for each in world.threads.values()][-MOST_NAMED:],
        move=_start(move.text, MOVE) if move else "",
        reply=_end(reply.text, REPLY) if reply else "",
    )


def _summaries(line: Line) -> list[str]:
    """One that is flagged may tell of words that were since corrected."""
    written = Summary.objects.on(line).exclude(text="").filter(flagged=False)
    rollup = written.rollups().first()
    since = written.stretches().filter(depth__gt=rollup.depth if rollup else 0)
    latest = [_start(each.text, SUMMARY) for each in since[: LATEST_SUMMARIES + (not rollup)]]
    return ([_start(rollup.text, STORY_SO_FAR)] if rollup else []) + latest[::-1]


def _last_turn(line: Line) -> tuple[Passage | None, Passage | None]:
    last, *earlier = [*line.passages().exclude(kind=Kind.ADJUSTMENT).reverse()[:2], None]
    if last is None or last.is_input:
        return last, None
    return earlier[0] if earlier[0] and earlier[0].turn == last.turn else None, last


def _start(text: str, room: int) -> str:
    kept = text[: sentences.fitting(text, room, len)].rstrip()
    return kept if kept == text.rstrip() or sentences.is_finished(kept) else kept + "…"


def _end(text: str, room: int) -> str:
    if len(text := text.strip()) <= room:
        return text
    # The earliest sentence that starts within the room, or failing that the earliest word.
    cut_short, *whole = sentences.split(text[-room:])
    return "".join(whole).strip() or "…" + cut_short.split(" ", 1)[-1]
