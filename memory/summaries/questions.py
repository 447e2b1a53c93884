"""What the model is asked. A schema adds nothing to a prompt, so each question gives its shape."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from memory import sentences
from stories.models import Kind, Passage
from stories.players import Player, maker

FACTS = 3
# Asked for one summary, a small model gives only the start of the stretch.
STEPS = ("first", "then", "finally")
FRAMES: dict[str, str] = {Kind.DO: "> {}", Kind.SAY: '> I say: "{}"', Kind.ADJUSTMENT: "[{}]"}
NAMED_FRAMES: dict[str, str] = {
    Kind.DO: "> {name}: {text}",
    Kind.SAY: '> {name} says: "{text}"',
    Kind.STORY: "{name}'s player says that this happens next:\n{text}",
}
QUOTED = 40, 200  # Characters: enough to find a place in the story, and the most.

# No maxLength: a large one crashes Ollama's runner, and a small one cuts a sentence.
ROLLUP_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"summary": {"type": "string"}},
    "required": ["summary"],
}
STRETCH_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        **{step: {"type": "string"} for step in STEPS},
        "facts": {"type": "array", "items": {"type": "string"}, "maxItems": FACTS},
    },
    "required": [*STEPS, "facts"],
}

PAUSE = "Pause the story. Do not continue it."
STRETCH = (
    'Summarize {what} in the story\'s language, in the past tense. Answer in JSON: "first", "then" '
    'and "finally" are one short sentence each, with names, on the main things that happened, in '
    f'{{words}} words in all; "facts" is up to {FACTS} short sentences on who people are, and who '
    "has what. Add nothing."
)
ROLLUP = (
    "Notes on the story so far, in order:\n{notes}\n\n"
    "Merge these notes into one summary in their language, from the first event to the last, in at "
    'most {words} words. Keep the names. Add nothing. Answer in JSON, with "summary".'
)


def transcript(passages: Iterable[Passage], players: Sequence[Player]) -> str:
    """Where several play, each move says whose it is."""

    def framed(passage: Passage) -> str:
        if players and passage.is_input:
            name = maker(passage, players).name
            return NAMED_FRAMES[passage.kind].format(name=name, text=passage.text)
        return FRAMES.get(passage.kind, "{}").format(passage.text)

    return "\n\n".join(map(framed, passages))


def stretch_after_the_story(text: str, words: int) -> str:
    """It quotes whole sentences, since a small model copies the quote into its summary."""
    enough, most = QUOTED
    ends = accumulate(sentences.split(text[:most]))
    start = " ".join(next((each for each in ends if len(each) >= enough), text[:most]).split())
    return f"{PAUSE} " + STRETCH.format(what=f"the story from “{start}” to here", words=words)


def stretch_alone(text: str, earlier: str, words: int) -> str:
    lead = f"Earlier: {earlier}\n\n" if earlier else ""
    return f"Story:\n{lead}{text}\n\n" + STRETCH.format(what="the story above", words=words)


def rollup(notes: Iterable[str], words: int) -> str:
    return ROLLUP.format(notes="\n".join(notes), words=words)
