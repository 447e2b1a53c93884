"""The run of passages in the prompt. It only grows, until it moves by a large step."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Self

from memory.scene import Note, Start
from stories.history.line import Line
from stories.models import Passage
from storyteller.narration import wording
from storyteller.narration.meter import PER_MESSAGE, Meter
from storyteller.narration.models import Window
from storyteller.narration.parts import Part

LOOK_BACK = 50  # Passages. A prompt from longer ago is not in the model's cache anyway.
PER_PASSAGE = PER_MESSAGE + 3  # With its cue.
BREAK = re.compile(r"\n\s*|(?<=[.!?])\s+|(?<=[。！？])")
COLUMNS = ("story_id", "depth", "turn", "kind", "wording", "text")


@dataclass
class Span:
    start: Start
    passages: list[Passage]
    notes: dict[int, list[Note]] = field(default_factory=dict)  # By the id of their passage.
    settled_depth: int = -1  # The newest passage at which a prompt has used this start.

    @classmethod
    def last_used(cls, line: Line, context: int) -> Self | None:
        """The window of the nearest prompt on this line, grown to the line's end."""
        windows = Window.objects.filter(passage__step__story=line.story_id, context=context)
        recent = windows.filter(passage__step__depth__range=(line.depth - LOOK_BACK, line.depth))
        newest = recent.order_by("-passage__step__depth").values_list(
            "start_depth", "start_tail", "passage__step__depth"
        )[:1]
        for depth, tail, settled in newest:
            span = cls(Start(depth, tail), list(line.passages(depth).only(*COLUMNS)), {}, settled)
            told = windows.filter(
                passage__step__depth__range=(depth, line.depth), start_depth=depth, start_tail=tail
            )
            for passage_id, notes in told.values_list("pk", "notes"):
                span.notes[passage_id] = [Note(**note) for note in notes]
            return span
        return None

    @classmethod
    def holding(cls, line: Line, tokens: int, meter: Meter) -> Self:
        """The newest story that fits, with no notes."""
        passages: list[Passage] = []
        left = tokens
        for passage in line.passages().reverse().only(*COLUMNS).iterator(64):
            room = left - PER_PASSAGE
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

    def parts(self) -> list[Part]:
        opening = self.start.is_opening
        return list(
            wording.story_parts(self.passages, self.start.tail, self.notes, opening=opening)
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

    def save(self, context: int) -> None:
        passage = self.passages[-1]
        window = Window(
            passage=passage,
            context=context,
            start_depth=self.start.depth,
            start_tail=self.start.tail,
            notes=[asdict(note) for note in self.notes.get(passage.pk, ())],
        )
        Window.objects.bulk_create(
            [window],
            update_conflicts=True,
            unique_fields=["passage"],
            update_fields=["context", "start_depth", "start_tail", "notes"],
        )


def _turn_told(passage: Passage) -> int:
    """Notes after a reply are for the next turn, so that nothing falls due only at Send."""
    return passage.turn + (not passage.is_input)


def _from_a_sentence(text: str, length: int) -> int:
    """Shorten a tail a little, so that it starts on a sentence."""
    begin = len(text) - length
    found = BREAK.search(text, begin, begin + length // 4)
    return len(text) - found.end() if found else length
