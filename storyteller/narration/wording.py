"""Our own words in a prompt: the narrator's rules, and the cues around the story."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from django.utils.translation import gettext as _

from memory.scene import EARLIER, Note
from stories.models import Kind, Passage, Story
from storyteller.narration.parts import Part, Section, note_part

# Small models repeat whatever they are told not to write, so the rules say little of that.
RULES = """\
You are the narrator of an interactive story. The user plays the main character, and you describe \
what happens to them, like a text adventure game.

Write only the story, in the language of its premise and its moves, in one or two short \
paragraphs. Call the main character "you", and use the present tense, unless the story is told \
otherwise. Show how the world and other characters respond to each move, and add something new. \
Never decide, speak or act for the main character. Notes in [brackets] are true: keep to them, but \
never mention them."""

MOVE = "> "
# Asked a question, a small model answers the player. Given only a move, it goes on as the player.
BEGIN = "The story begins. Where am I, and what is happening?"
AND_THEN = " What happens?"
NOT_ENGLISH = re.compile(r"[^\W\x00-\x7f]")  # Our question could change its language.
CARRY_ON = "Continue the story."
FRAMES: dict[str, tuple[str, str]] = {
    Kind.DO: (MOVE, ""),
    Kind.SAY: (f'{MOVE}I say: "', '"'),
    Kind.STORY: ("This happens next. Tell on from it:\n", ""),
    Kind.ADJUSTMENT: ("[", "]"),
}
# A model that starts one of our cues has begun to play the player's part.
STOP = ("\n>", "\n[", "\nPlayer:", "\nUser:")


def fixed_parts(story: Story, standing: Iterable[Note]) -> list[Part]:
    always = _("In every prompt.")
    parts = [Part("system", Section.FIXED, RULES, _("Narrator rules"), always)]
    for label, heading, text in (
        (_("Narrator instructions"), "For this story, above all", story.instructions),
        (_("Premise"), "Premise", story.premise),
        (_("Persona"), "The player's character", story.persona),
    ):
        if text.strip():
            parts.append(Part("system", Section.FIXED, f"\n\n{heading}: {text}", label, always))
    return parts + [note_part(n, "system", Section.FIXED, f"\n\n{n.text}") for n in standing]


def summary_parts(summaries: Sequence[Note]) -> list[Part]:
    if not summaries:
        return []
    heading = Part("system", Section.SUMMARY, "\n\nThe story so far:")
    return [heading, *(note_part(n, "system", Section.SUMMARY, f"\n{n.text}") for n in summaries)]


def note_text(text: str) -> str:
    return f"[{text}]\n"


def note_parts(notes: Sequence[Note]) -> list[Part]:
    texts = [note_text(note.text) for note in notes]
    for at, (last, note) in enumerate(pairwise(notes)):
        if note.joins(last):
            texts[at] = texts[at].removesuffix("]\n") + "\n"
            texts[at + 1] = texts[at + 1].removeprefix(f"[{EARLIER}")
    return [note_part(n, "user", Section.NOTES, t) for n, t in zip(notes, texts, strict=True)]


def passage_part(passage: Passage, tail: int | None) -> Part:
    return Part(
        "user" if passage.kind in FRAMES else "assistant",
        Section.STORY,
        passage.text[-tail:] if tail else passage.text,
        passage_id=passage.pk,
        wording=passage.wording,
        depth=passage.depth,
    )


def cue(text: str) -> Part:
    return Part("user", Section.CUE, text)


def story_parts(
    passages: Sequence[Passage],
    tail: int | None,
    notes: Mapping[int, Sequence[Note]],
    *,
    opening: bool,
    opener: Callable[[Passage], str] = lambda passage: "",
) -> Iterator[Part]:
    """The window. Notes go before the input that they came with, or after any other passage."""
    mid_message = False  # Whether a player's words are the last thing said.
    for index, passage in enumerate(passages):
        frame = FRAMES.get(passage.kind)
        words = passage_part(passage, tail if index == 0 else None)
        told = note_parts(notes.get(passage.pk, ()))
        if frame is None:
            if not mid_message:
                yield cue(BEGIN if opening and index == 0 else CARRY_ON)
            yield words
            yield from told
        else:
            if mid_message:
                yield cue("\n")
            if passage.is_input:
                yield from told
            yield cue(opener(passage) or frame[0])
            yield words
            asks = passage.kind in (Kind.DO, Kind.SAY) and not NOT_ENGLISH.search(passage.text)
            if ending := frame[1] + AND_THEN * asks:
                yield cue(ending)
            if not passage.is_input:
                yield cue("\n")
                yield from told
        mid_message = passage.is_input
