"""A chosen direction is told before each of the next few narrations."""

import zlib
from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memory import sentences
from memory.direction.models import Answer
from memory.direction.situation import STEERED, last_answer, narrations
from memory.scene import Choice, Note, Scene
from stories.history.line import Line
from stories.models import Passage
from stories.prepared import prepared

KINDS: tuple[str, ...] = ("direction",)

CUE = "Steer the story this way now: "


def choose(scene: Scene) -> Choice:
    answer = last_answer(scene.line)
    if not answer or not answer.direction or not _steers(answer, scene.line):
        return Choice()
    key = _key(answer)
    if any(note.key == key and turns == 0 for note, turns in scene.held.items()):
        return Choice()
    length = sentences.fitting(answer.direction, scene.room, lambda text: scene.cost(CUE + text))
    if length == len(answer.direction):
        why = _("Your choice steers %(turns)d turns.") % {"turns": STEERED}
    elif length:
        why = _("Only the start of your choice fits in its share of the prompt.")
    else:
        why = _("There is no room for it. Raise the context length.")
    text = CUE + answer.direction[: length or None]
    note = Note(key, _("Direction"), text, why, passage_id=answer.pk, depth=answer.depth)
    return Choice([note]) if length else Choice(left_out=[note])


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    """Those taken back while they still steered. One that ran its course stays where it was told,
    since taking it out would have the model read those turns again."""
    kept, until = set(), None
    for answer in Answer.on(line, min(note.depth for note in held)):
        if until is None or not _steers(answer, until):
            kept.add(_key(answer))
        until = Line(line.story_id, answer.depth)
    return {note for note in held if note.key not in kept}


def _steers(answer: Answer, line: Line) -> bool:
    return len(_steered(line.story_id, answer.depth + 1, line.depth)) < STEERED


@prepared
def _steered(story_id: int, first: int, last: int) -> QuerySet[Passage, int]:
    return narrations(Line(story_id, last), first).values_list("pk", flat=True)[:STEERED]


def _key(answer: Answer) -> str:
    return f"direction:{answer.pk}:{zlib.crc32(answer.direction.encode())}"
