"""Reading new narration for events: one question for the passage, then one for each claim."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from memory.scene import Cost, Job
from memory.world import events as e
from memory.world import recording, state
from memory.world.checking import SUBTLE, Check, Verdict, holds_for_all
from memory.world.evidence import Text, known_as
from memory.world.models import Record, Status, World
from memory.world.proposing import Proposal
from stories.history.line import Line, continues
from stories.models import Kind, Passage
from stories.players import several
from stories.prepared import prepared

# Passages. Enough for a player who outruns the model; an import's past is not crawled through.
LOOK_BACK = 12
LONGEST = 6000  # Characters at the end of a passage. An opening may be a whole novel.
NARRATED = (Kind.OPENING, Kind.NARRATION)
# Of the model's recent answers, the share that must have invented nothing.
ASKED_IN_FULL, TRUSTED = 0.6, 0.75


@dataclass
class Reading:
    anchor: Passage
    row: Record
    step: Proposal | Check
    excerpt: str
    is_summary = False

    @property
    def since(self) -> int:
        return self.anchor.depth

    @property
    def question(self) -> str:
        return self.step.question

    @property
    def alone(self) -> str:
        return f"Your last reply in the story was:\n{self.excerpt}\n\n{self.question}"

    @property
    def schema(self) -> Mapping[str, Any]:
        return self.step.schema

    @property
    def max_tokens(self) -> int:
        return self.step.max_tokens if isinstance(self.step, Proposal) else 20

    @transaction.atomic
    def finish(self, answer: str, *, cut: bool) -> None:
        if not Passage.objects.filter(pk=self.anchor.pk, wording=self.anchor.wording).exists():
            return
        row = Record.objects.filter(pk=self.anchor.pk).first() or _unread(self.anchor)
        if (row.status, row.claims) != (self.row.status, self.row.claims):
            return
        happened = e.decode(row.events)
        players = [player.name for player in several(self.anchor.story_id)]
        if isinstance(self.step, Proposal):
            claims = _propose(self.step, "" if cut else answer, row, happened)
            # Named like anyone else, a player's character would be met on every turn.
            claims = [c for c in claims if not (isinstance(c, e.Met) and known_as(c.name, players))]
        else:
            # A choice that parses is whole: only the white space after it was cut.
            claims = e.decode(row.claims)[1:]
            _check(self.step, answer, row, happened, is_together=bool(players))
        if row.status != Status.UNREADABLE:
            row.status = Status.UNCHECKED if claims else Status.READ
        row.claims, row.owed = e.encode(claims), row.owed and bool(claims)
        recording.save(row, self.anchor, happened)


def _propose(step: Proposal, answer: str, row: Record, happened: list[e.Event]) -> list[e.Event]:
    try:
        claims, row.sound = step.read(answer)
    except msgspec.DecodeError:
        row.status = Status.UNREADABLE
        return []
    # Values that an import recorded for this passage stand.
    imported = {event.tracker for event in happened if isinstance(event, e.Set)}
    return [
        claim
        for claim in claims
        if (row.sound or not isinstance(claim, SUBTLE))
        and not (isinstance(claim, e.Changed | e.Set) and claim.tracker in imported)
    ]


def _check(
    step: Check, answer: str, row: Record, happened: list[e.Event], *, is_together: bool
) -> None:
    verdict, event = step.decide(answer)
    if not step.state.would_change(event, step.trackers):
        return  # It rested on an earlier claim, which did not stand.
    if verdict == Verdict.APPLY and (not is_together or holds_for_all(event)):
        happened.append(event)
    elif verdict != Verdict.DROP:
        row.suggestions = e.encode([*e.decode(row.suggestions), event])


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    """Oldest first, since each passage is read against the state that those before it left."""
    world = World.of(line.story_id)
    if not world.extracts:
        return
    owed = Record.objects.filter(RawSQL(*line.holds_sql("world_record.passage_id"), BooleanField()))
    depths = set(owed.filter(owed=True).values_list("passage__depth", flat=True)[:3])
    waiting: set[int] = set()
    for depth, _sound, status, claims in _recent(line):
        is_unread = status in (None, Status.UNREAD)
        if not is_unread:
            # Read now, a skipped passage could give the player what this one has taken away.
            waiting.clear()
        if depth >= window_depth and (is_unread or claims != "[]"):
            waiting.add(depth)
    # Looking back through an imported story is not a reason to read it.
    if waiting and not continues(line.at(line.depth)):
        depths |= waiting
    for depth in sorted(depths):
        job = _reading(Line(line.story_id, depth), world)
        while cost(job.alone) + job.max_tokens > room and len(job.excerpt) > 100:
            job.excerpt = job.excerpt[len(job.excerpt) // 4 :]
        if cost(job.alone) + job.max_tokens <= room:
            yield job


def after_correction(passage: Passage) -> None:
    if passage.kind not in NARRATED:
        return
    old = Record.objects.filter(pk=passage.pk).first() or Record()
    happened = e.decode(old.events)
    # The model never read these from the words: they came with an import.
    imported = [event for event in happened if isinstance(event, e.Set) and old.sound is None]
    if happened != imported:
        world = World.of(passage.story_id)
        world.corrected.append(passage.depth)
        world.save()
    row = Record(passage=passage, events=old.events, status=Status.UNREAD, owed=True)
    recording.save(row, passage, imported)


def _reading(line: Line, world: World) -> Reading:
    passage = line.at(line.depth)
    row = Record.objects.filter(pk=passage.pk).first() or _unread(passage)
    excerpt = passage.text[-LONGEST:]
    text, now = Text(excerpt), state.at(line, world)
    earlier = [s for depth, s, *_ in _recent(line) if s is not None and depth < line.depth]
    soundness = sum(earlier) / len(earlier) if earlier else 1
    party = " or ".join(dict.fromkeys(player.name for player in several(line.story_id)))
    step: Proposal | Check
    if claims := e.decode(row.claims):
        is_trusted = bool(row.sound) and soundness >= TRUSTED
        step = Check(claims[0], text, now, world.trackers, is_trusted, party)
    else:
        step = Proposal(text, now, world.trackers, soundness >= ASKED_IN_FULL, party)
    return Reading(passage, row, step, excerpt)


def _unread(passage: Passage) -> Record:
    return Record(passage=passage, status=Status.UNREAD)


def _recent(line: Line) -> Sequence[tuple[Any, ...]]:
    return _narrated(line.story_id, max(line.depth - LOOK_BACK + 1, 1), line.depth)


@prepared
def _narrated(story_id: int, first: int, last: int) -> QuerySet[Passage, tuple[Any, ...]]:
    passages = Line(story_id, last).passages(first).filter(kind__in=NARRATED)
    return passages.values_list(
        "depth", "world_record__sound", "world_record__status", "world_record__claims"
    )
