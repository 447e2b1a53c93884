"""The run of passages in the prompt. It only grows, until it moves by a large step."""

import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from typing import Any, Self

from django.db.models import QuerySet

from memory import sentences
from memory.scene import Note, Start
from stories.history.line import Line
from stories.models import Passage
from stories.prepared import first, prepared
from storyteller.narration import wording
from storyteller.narration.meter import PER_MESSAGE, Meter
from storyteller.narration.models import Window
from storyteller.narration.packing import pack, unpack
from storyteller.narration.parts import Part
from storyteller.narration.players import Cast
from storyteller.narration.showing import Showing

LOOK_BACK = 50  # Passages. A prompt from longer ago is not in the model's cache anyway.
PER_PASSAGE = PER_MESSAGE + 3  # With its cue.
BREAK = re.compile(rf"\n\s*|{sentences.GAP}")
COLUMNS = ("story_id", "depth", "turn", "kind", "author_id", "made_as_id", "wording", "text")


@dataclass
class Span:
    start: Start
    passages: list[Passage]
    notes: dict[int, list[Note]] = field(default_factory=dict)  # By the id of their passage.
    settled_depth: int = -1  # The newest passage at which a prompt has used this start.

    @classmethod
    def last_used(cls, line: Line, context: int) -> Self | None:
        """The window of the nearest prompt on this line, grown to the line's end."""
        newest = first(_newest(line.story_id, line.depth - LOOK_BACK, line.depth, context))
        if newest is None:
            return None
        depth, tail, settled = newest
        notes = {
            passage_id: [Note(*note) for note in unpack(told)]
            for passage_id, its_tail, told in _notes(line.story_id, depth, line.depth, context)
            if its_tail == tail
        }
        return cls(Start(depth, tail), _passages(line.story_id, depth, line.depth), notes, settled)

    @classmethod
    def holding(cls, line: Line, tokens: int, meter: Meter, cast: Cast) -> Self:
        """The newest story that fits, with no notes."""
        passages: list[Passage] = []
        left = tokens
        for passage in line.passages().reverse().only(*COLUMNS).iterator(64):
            room = left - PER_PASSAGE - meter.cost(cast.extra(passage))
            fits = meter.tail(passage.text, room)
            if fits == len(passage.text) and room > 0:
                passages.append(passage)
                left = room - meter.cost(passage.text)
            elif passages and left < tokens / 4:
                return cls(Start(passage.depth + 1), passages[::-1])
            else:
                tail = _from_a_sentence(passage.text, max(fits, 1))
                return cls(Start(passage.depth, tail), [passage, *passages[::-1]])
        return cls(Start(), passages[::-1])

    def parts(self, cast: Cast, showing: Showing) -> list[Part]:
        opening, notes = self.start.is_opening, showing.in_view(self.notes, self.passages)
        return list(
            wording.story_parts(
                self.passages,
                self.start.tail,
                notes,
                opening=opening,
                voice=cast,
                language=cast.language,
            )
        )

    def held(self) -> dict[Note, int]:
        """Each note, and how many turns back it was last told."""
        return {
            note: _turn_told(self.passages[-1]) - _turn_told(passage)
            for passage in self.passages
            for note in self.notes.get(passage.pk, ())
        }

    def drop(self, notes: Iterable[Note]) -> None:
        if gone := set(notes):
            self.notes = {pk: [n for n in told if n not in gone] for pk, told in self.notes.items()}

    def window(self, context: int) -> Window:
        passage = self.passages[-1]
        return Window(
            passage=passage,
            context=context,
            start_depth=self.start.depth,
            start_tail=self.start.tail,
            notes=pack([astuple(note) for note in self.notes.get(passage.pk, ())]),
        )


@prepared
def kept(passage_id: int) -> QuerySet[Window, Any]:
    return Window.objects.filter(pk=passage_id).values_list("context", "start_depth", "notes")


def keep(window: Window) -> None:
    Window.objects.bulk_create(
        [window],
        update_conflicts=True,
        unique_fields=["passage"],
        update_fields=["context", "start_depth", "start_tail", "notes"],
    )


def _windows(story_id: int, first: int, last: int, context: int) -> QuerySet[Window]:
    return Window.objects.filter(
        passage__step__story=story_id, passage__step__depth__range=(first, last), context=context
    )


@prepared
def _newest(story_id: int, first: int, last: int, context: int) -> QuerySet[Window, Any]:
    windows = _windows(story_id, first, last, context).order_by("-passage__step__depth")
    return windows.values_list("start_depth", "start_tail", "passage__step__depth")[:1]


@prepared
def _notes(story_id: int, start: int, last: int, context: int) -> QuerySet[Window, Any]:
    """A move leaves behind the notes that were told before it."""
    windows = _windows(story_id, start, last, context).filter(start_depth=start)
    return windows.values_list("pk", "start_tail", "notes")


@prepared
def _passages(story_id: int, first: int, last: int) -> QuerySet[Passage]:
    return Line(story_id, last).passages(first).only(*COLUMNS)


def _turn_told(passage: Passage) -> int:
    """Notes after a reply are for the next turn, so that nothing falls due only at Send."""
    return passage.turn + (not passage.is_input)


def _from_a_sentence(text: str, length: int) -> int:
    """Shorten a tail a little, so that it starts on a sentence."""
    begin = len(text) - length
    found = BREAK.search(text, begin, begin + length // 4)
    return len(text) - found.end() if found else length
