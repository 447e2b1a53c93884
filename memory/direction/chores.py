"""Asking the model where the story could go."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from memory import sentences
from memory.answers import fields_of
from memory.direction import situation
from memory.direction.models import DIRECTION_LENGTH, Suggestion
from memory.scene import Cost, Job
from stories.history.line import Line
from stories.letters import fold, printable
from stories.models import Kind, Passage

OFFERED = 3
RECENT_PASSAGES = 6
RECENT_CHARACTERS = 3000

# It shows no example, since a small model copies one instead of answering.
QUESTION = (
    "Stop narrating. {threads}Suggest three different things that could happen next, {aim}. "
    "Each is one short sentence in the story's language, about something new that the world or "
    "another character does. Answer in JSON, with the three sentences as directions."
)
SCHEMA = {
    "type": "object",
    "properties": {
        "directions": {
            "type": "array",
            "items": {"type": "string", "maxLength": DIRECTION_LENGTH},
            "minItems": OFFERED,
            "maxItems": OFFERED,
        }
    },
    "required": ["directions"],
    "additionalProperties": False,
}
MAX_TOKENS = 200


@dataclass(frozen=True)
class Suggest:
    anchor: Passage
    since: int
    question: str
    alone: str
    is_stored: bool
    wordings: Mapping[int, int]  # Of the passages that it read, by their ids.
    schema: Mapping[str, Any]
    max_tokens: int = MAX_TOKENS
    is_summary: bool = False

    @transaction.atomic
    def finish(self, answer: str, *, cut: bool) -> None:
        directions, anchor = _directions(answer), self.anchor
        now = Passage.objects.filter(pk__in=self.wordings).values_list("pk", "wording")
        if dict(now) != self.wordings:
            return  # Corrected or discarded meanwhile.
        if self.is_stored:  # If the player has answered meanwhile, it is gone and stays gone.
            Suggestion.objects.filter(anchor=anchor).update(directions=directions)
        else:
            fields = {"story_id": anchor.story_id, "depth": anchor.depth, "directions": directions}
            Suggestion.objects.get_or_create(anchor=anchor, defaults=fields)


def due(line: Line, window_depth: int, room: int, cost: Cost) -> Iterator[Job]:
    now = situation.on(line)
    if now.is_open and now.suggestion and now.suggestion.directions is None:
        yield _job(now.suggestion.anchor, room, cost, is_stored=True)
    elif now.review and not now.suggestion:
        # Short of the newest narration, so that retrying it does not ask all over again.
        newest = line.at(line.depth)
        anchor = line.at(line.depth - 1) if newest.kind == Kind.NARRATION else newest
        yield _job(anchor, room, cost, is_stored=False)


def after_correction(passage: Passage) -> None:
    """Ask again for the suggestions that the old wording had just led up to."""
    depths = (passage.depth, passage.depth + RECENT_PASSAGES - 1)
    near = Suggestion.objects.filter(story=passage.story_id, depth__range=depths)
    near.update(directions=None)


def _job(anchor: Passage, room: int, cost: Cost, *, is_stored: bool) -> Suggest:
    line = Line.to(anchor)
    question = _question(situation.threads(line))
    if cost(question) + MAX_TOKENS > room:
        question = _question([])
    recent = line.run(max(anchor.depth - RECENT_PASSAGES + 1, 1))
    story = "\n\n".join(passage.text for passage in recent) or anchor.story.premise

    def alone(backwards: str) -> str:
        return f"The story lately:\n{backwards[::-1]}\n\n{question}"

    backwards = story[-RECENT_CHARACTERS:][::-1]  # It is the end that must fit.
    length = sentences.fitting(backwards, room - MAX_TOKENS, lambda text: cost(alone(text)))
    wordings = {passage.pk: passage.wording for passage in recent}
    text = alone(backwards[:length])
    return Suggest(anchor, anchor.depth, question, text, is_stored, wordings, SCHEMA)


def _question(threads: Sequence[str]) -> str:
    if not threads:
        return QUESTION.format(threads="", aim="to take the story somewhere new")
    listed = "".join(f"- {thread}\n" for thread in threads)
    return QUESTION.format(
        threads=f"These threads are still open:\n{listed}", aim="each moving one of them on"
    )


def _directions(answer: str) -> list[str]:
    """Each once. A malformed or cut answer gives none."""
    offered = fields_of(answer).get("directions")
    found: dict[str, str] = {}
    for direction in offered if isinstance(offered, list) else ():
        if isinstance(direction, str) and any(map(str.isalpha, direction)):
            text = " ".join(printable(direction).split())
            # At the schema's limit the model is cut off, even in the middle of a word.
            text = text[: sentences.fitting(text, DIRECTION_LENGTH - 1, len)].strip()
            found.setdefault(fold(text), text)
    return list(found.values())[:OFFERED]
