"""The two questions that summaries put to a model, and how each answer is recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from django.db import transaction
from django.db.models import Count, Sum

from memory.recall.memories import distil
from memory.scene import Cost
from memory.summaries import answers, fitting, questions
from memory.summaries.models import Rebuild, Summary
from memory.summaries.stretches import Stretch
from stories.history.line import Line
from stories.models import Passage
from stories.players import several

TOKENS_A_WORD = 1.8  # With some to spare, since models overrun.
FACT_TOKENS = 32  # With its share of the JSON.
LONGEST_PART = 3000  # Tokens. Of more at once, a few sentences would keep too little.
FEW_PARTS = 3


class Haste(Enum):
    """When a job may cost the narrator the prompt that it has cached."""

    IN_A_PAUSE = auto()
    WHEN_COLD = auto()  # The prompt lacks it, so also when that must be read again anyway.
    AT_ONCE = auto()  # A player asked.


@dataclass(kw_only=True)
class SummaryJob:
    row: Summary  # As it was when the job was found. It is unsaved if there was none.
    anchor: Passage
    since: int
    question: str
    alone: str
    schema: Mapping[str, Any] | None
    max_tokens: int
    haste: Haste
    source: str  # What the answer must be borne out by.
    is_summary: bool = True

    @transaction.atomic
    def finish(self, answer: str, *, cut: bool) -> None:
        row = self.row
        stored = Summary.objects.filter(anchor=self.anchor.pk, is_rollup=row.is_rollup)
        unchanged = list(stored.values_list("version", flat=True)) == [row.version] * bool(row.pk)
        if unchanged and self._read_what_is_there():
            self._record(answers.read(answer, self.source), cut=cut)
            row.version += 1
            row.save()

    def _read_what_is_there(self) -> bool:
        raise NotImplementedError

    def _record(self, answer: answers.Answer, *, cut: bool) -> None:
        raise NotImplementedError

    def _write(self, text: str, *, flagged: bool = False) -> None:
        """A rebuild that yields nothing leaves what there was."""
        row = self.row
        if text and (not row.edited or row.rebuild == Rebuild.ASKED):
            row.text, row.edited, row.flagged = text, False, flagged


@dataclass(kw_only=True)
class StretchJob(SummaryJob):
    passages: Sequence[Passage]
    read_to: int  # Where the next part starts, or 0 if this is the last.

    def _read_what_is_there(self) -> bool:
        # A wording's number only rises, so an equal sum means that none has changed.
        now = Passage.objects.filter(pk__in=[passage.pk for passage in self.passages])
        then = {"count": len(self.passages), "sum": sum(p.wording for p in self.passages)}
        return now.aggregate(count=Count("pk"), sum=Sum("wording")) == then

    def _record(self, answer: answers.Answer, *, cut: bool) -> None:
        row, before = self.row, self.row.text
        self._write(answer.summary)
        if row.pk and row.text != before:
            row.flag_later_rollups()
        row.read_to = self.read_to
        row.rebuild = (row.rebuild or Rebuild.DUE) if self.read_to else Rebuild.NO
        distil(self.anchor, row.first_depth, list(answer.facts))


@dataclass(kw_only=True)
class RollupJob(SummaryJob):
    made_from: Sequence[Summary]
    fallback: str

    def _read_what_is_there(self) -> bool:
        now = Summary.objects.filter(pk__in=[row.pk for row in self.made_from])
        then = {(row.pk, row.version, row.flagged) for row in self.made_from}
        return set(now.values_list("pk", "version", "flagged")) == then

    def _record(self, answer: answers.Answer, *, cut: bool) -> None:
        row, before = self.row, self.row.text
        # A small model copies its notes until it is cut off, which would lose the newest for good.
        text = ("" if cut else answer.summary) or ("" if row.edited else self.fallback)
        self._write(text, flagged=any(source.flagged for source in self.made_from))
        if row.pk and row.text != before:
            row.flag_later_rollups()
        row.rebuild = Rebuild.NO


def for_stretch(
    line: Line, stretch: Stretch, row: Summary | None, haste: Haste, room: int, cost: Cost
) -> StretchJob:
    """A stretch too long for one prompt is read in parts, each with the summary up to there."""
    passages = list(Line(line.story_id, stretch.depth).passages(stretch.first_depth))
    row = row or _row(passages[-1], passages[0].depth, passages[0].turn)
    rest = questions.transcript(passages, several(line.story_id))[row.read_to :]
    words = _stretch_words(room)
    most = int(words * TOKENS_A_WORD) + questions.FACTS * FACT_TOKENS
    earlier = row.text if row.read_to and not row.edited else ""
    earlier = fitting.start_of(earlier, room // 8, cost)
    free = room - most - cost(questions.stretch_alone("", earlier, words))
    part = fitting.start_of(rest, min(free, LONGEST_PART), cost)
    if haste == Haste.WHEN_COLD and len(rest) > FEW_PARTS * len(part):
        haste = Haste.IN_A_PAUSE
    return StretchJob(
        row=row,
        anchor=passages[-1],
        since=stretch.first_depth if part == rest and not row.read_to else 0,
        question=questions.stretch_after_the_story(part, words),
        alone=questions.stretch_alone(part, earlier, words),
        schema=questions.STRETCH_SCHEMA,
        max_tokens=most,
        haste=haste,
        source=f"{earlier}\n{part}",
        passages=passages,
        read_to=0 if part == rest else row.read_to + len(part),
    )


def for_rollup(
    base: Summary | None,
    stretches: Sequence[Summary],
    row: Summary | None,
    haste: Haste,
    room: int,
    cost: Cost,
) -> RollupJob:
    """`base` is the roll-up before `stretches`, which are oldest first."""
    anchor = stretches[-1].anchor
    words = _rollup_words(room)
    most = int(words * TOKENS_A_WORD)
    texts = [base.text if base else "", *(stretch.text for stretch in stretches)]
    free = room - most - cost(questions.rollup([""] * len(texts), words))
    notes = [text for text in fitting.share(texts, min(free, most * 3), cost) if text]
    alone = questions.rollup(notes, words)
    return RollupJob(
        row=row or _row(anchor, 1, 1, is_rollup=True),
        anchor=anchor,
        since=anchor.depth,
        question=f"{questions.PAUSE} {alone}",
        alone=alone,
        schema=questions.ROLLUP_SCHEMA,
        max_tokens=most,
        haste=haste,
        source="\n".join(notes),
        made_from=[base, *stretches] if base else stretches,
        fallback=" ".join(filter(None, fitting.share(texts, most, cost))),
    )


def _stretch_words(room: int) -> int:
    return min(max(room // 90, 25), 60)


def _rollup_words(room: int) -> int:
    return min(max(room // 35, 30), 300)


def _row(anchor: Passage, first_depth: int, first_turn: int, *, is_rollup: bool = False) -> Summary:
    return Summary(
        story_id=anchor.story_id,
        anchor_id=anchor.pk,
        is_rollup=is_rollup,
        first_depth=first_depth,
        depth=anchor.depth,
        first_turn=first_turn,
        turn=anchor.turn,
    )
