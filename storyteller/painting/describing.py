"""Asking the narrator's model what a picture should show, and making a prompt of its answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from memory import sentences
from memory.answers import fields_of
from memory.cast import in_scene
from stories import limits
from stories.letters import printable
from stories.models import CastMember, Passage
from storyteller.engines.painters.markup import plain
from storyteller.engines.painters.protocol import MOST_REFERENCES
from storyteller.painting.models import art_of

QUOTED = 1200  # Characters of the passage.
LOOKS = 300  # Characters of each appearance.
MAX_TOKENS, VERDICT_TOKENS = 200, 24
TEMPERATURE = 0.3
SECONDS = 600.0  # Nobody is held up by it, so it can sit out a run of narrations.

# Short fields, each with its own name. Asked for a whole prompt, a small model copies the question.
QUESTION = (
    "Stop narrating. {looks}An artist will paint this passage:\n{passage}\n\n"
    "Describe what can be seen in it, with no speech. Answer in JSON: who is in the picture, what "
    "they are doing, the place, the light and weather, each as a phrase in English, and a short "
    "caption in the story's language."
)
LENGTHS = {
    "who": 80,
    "what_they_are_doing": 140,
    "place": 100,
    "light_and_weather": 60,
    "caption": 160,
}

JUDGING = (
    "Stop narrating. This is the last passage:\n{passage}\n\n"
    "What kind of passage is it? Answer in JSON, with one of: {kinds}."
)
# The smallest models always give the first. They then paint whenever they may, and not never.
SIGHTS = ("landscape", "creature", "action")
KINDS = (*SIGHTS, "dialogue", "thought")

_SPEECH = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」')


def _schema(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | closed


SCHEMA = _schema(**{name: {"type": "string", "maxLength": most} for name, most in LENGTHS.items()})
VERDICT = _schema(kind={"type": "string", "enum": list(KINDS)})


class Description(NamedTuple):
    prompt: str
    alt: str


@dataclass(frozen=True)
class Brief:
    """All that a picture draws on. None of it lies past its passage."""

    passage: str
    looks: list[str]
    style: str

    @property
    def question(self) -> str:
        looks = "".join(f"{each}\n" for each in self.looks)
        return QUESTION.format(passage=self.passage, looks=looks and f"How they look:\n{looks}\n")

    def read(self, answer: str) -> Description:
        """Appearances and the style go in word for word, so that they never drift."""
        fields = fields_of(answer)
        *seen, caption = (_phrase(fields.get(name), most) for name, most in LENGTHS.items())
        scene = ", ".join(dict.fromkeys(filter(None, (each.rstrip(".") for each in seen))))
        scene = scene or plain(_start(_SPEECH.sub("", self.passage), LOOKS)) or plain(self.passage)
        return Description(_joined([self.style, scene, *self.looks]), caption or scene)


def brief_for(passage: Passage) -> Brief:
    present = [someone for someone in in_scene(passage) if someone.appearance.strip()]
    looks = [_looks(someone, LOOKS) for someone in present[:MOST_REFERENCES]]
    return Brief(_start(passage.text, QUOTED), looks, art_of(passage.story_id).style)


def portrait_of(someone: CastMember) -> Description:
    framing = "portrait, head and shoulders, plain background"
    style = art_of(someone.story_id).style
    return Description(_joined([style, framing, _looks(someone, limits.APPEARANCE)]), "")


def as_alt(prompt: str) -> str:
    return _start(plain(prompt), LOOKS)


def judging(passage: Passage) -> str:
    return JUDGING.format(passage=_start(passage.text, QUOTED), kinds=", ".join(KINDS))


def is_worth_painting(answer: str) -> bool:
    return fields_of(answer).get("kind") in SIGHTS


def _looks(someone: CastMember, most: int) -> str:
    """An appearance may have come from a stranger's character card."""
    return ": ".join(filter(None, (plain(someone.name), plain(_start(someone.appearance, most)))))


def _phrase(value: object, most: int) -> str:
    """At its length limit the model is cut off, even in the middle of a word."""
    text = value if isinstance(value, str) else ""
    text = plain(_start(printable(text), most - 1))
    return text if any(map(str.isalpha, text)) else ""


def _start(text: str, most: int) -> str:
    return text[: sentences.fitting(text, most, len)].strip()


def _joined(parts: Iterable[str]) -> str:
    return ". ".join(filter(None, (part.strip().rstrip(".") for part in parts)))
