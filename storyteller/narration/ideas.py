"""What could I do? The question to the model, and the moves that are made of its answer."""

import re
from typing import Any, NamedTuple

from memory.answers import line_of, salvage
from stories import languages
from stories.models import Kind, Passage
from stories.players import with_players
from storyteller.narration.cues import write_in
from storyteller.narration.errands import Errand

MAX_TOKENS = 150
LONGEST = 300  # Characters. More is a model that has gone back to narrating.
SECONDS = 120.0
TEMPERATURE = 0.7

# A small model reads each key as it comes to it, so the keys do most of the asking.
KINDS = {"careful move": Kind.DO, "bold move": Kind.DO, "I ask": Kind.SAY}
QUESTION = (
    "Suggest my next move in this scene, in three different ways. Answer in JSON: "
    '"careful move" and "bold move" are things that I do, and "I ask" is what I say aloud to '
    "someone here. One short sentence each, about the people and things that are here."
)
# Left to itself, it gives advice, or names such as `throw_back`. After "I will" comes a verb,
# and one that doesn't start as "not" or "be careful" do is something to do.
ENGLISH = {
    Kind.DO: r'^I will ([ac-mo-z]|b[a-df-z])[^".!?\\\n]+\.$',
    Kind.SAY: r'^[A-Z][^".!?\\\n]+\?$',
}
WILL = re.compile(r"^I will (?!(not|never|be)\b)")


class Idea(NamedTuple):
    kind: Kind
    text: str


def errand(head: Passage, member_id: int) -> Errand:
    story, players = with_players(head.story_id)
    language = languages.of(story.language, story.premise, head.text)
    who = next((f"I play {p.name}." for p in players if p.member_id == member_id), "")
    tongue = write_in(language) if language else "Write in the story's language."
    question = " ".join(filter(None, (who, QUESTION, tongue)))
    schema = _schema(is_english=language == "en")
    return Errand(
        question, MAX_TOKENS, head, schema=schema, temperature=TEMPERATURE, seconds=SECONDS
    )


def read(answer: str) -> list[Idea]:
    """Those that are whole, even if the answer was cut short."""
    fields = salvage(answer)
    ideas: dict[str, Idea] = {}
    for key, kind in KINDS.items():
        text = WILL.sub("I ", line_of(fields.get(key)).strip('"“”«»「」> '))
        if any(map(str.isalpha, text)) and len(text) <= LONGEST:
            ideas.setdefault(text.casefold(), Idea(kind, text))
    return list(ideas.values())


def _schema(*, is_english: bool) -> dict[str, Any]:
    fields = {
        key: {"type": "string"} | ({"pattern": ENGLISH[kind]} if is_english else {})
        for key, kind in KINDS.items()
    }
    return {"type": "object", "properties": fields, "required": list(KINDS)}
