"""Our own words in a prompt: the narrator's rules, and the cues around the story."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from django.utils.translation import gettext as _

from memory.scene import EARLIER, Note
from stories import languages
from stories.models import Kind, Passage, Story
from storyteller.narration.cues import ENGLISH, Cues, cues_in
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
OWN_LANGUAGE = "the language of its premise and its moves"
NOT_ENGLISH = re.compile(r"[^\W\x00-\x7f]")
# A model that starts one of our cues has begun to play the player's part.
STOP = ("\n>", "\n[", "\nPlayer:", "\nUser:")


class Voice:
    """The cues that differ once a story has several players."""

    def begin(self, cues: Cues) -> str:
        return cues.begin

    def opener(self, passage: Passage) -> str:
        return ""

    def and_then(self, passage: Passage, cues: Cues) -> str:
        return f" {cues.and_then}"

    def stop(self) -> Sequence[str]:
        return STOP


SOLO = Voice()


def in_language(rules: str, chosen: str) -> str:
    """Named in place, since a small model recites a rule that stands alone."""
    return rules.replace(OWN_LANGUAGE, languages.name(chosen) or OWN_LANGUAGE)


def fixed_parts(story: Story, standing: Iterable[Note]) -> list[Part]:
    always = _("In every prompt.")
    rules = in_language(RULES, story.language)
    parts = [Part("system", Section.FIXED, rules, _("Narrator rules"), always)]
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
        "user" if passage.is_input or passage.kind == Kind.ADJUSTMENT else "assistant",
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
    voice: Voice = SOLO,
    language: str = "",
) -> Iterator[Part]:
    """The window. Notes go before the input that they came with, or after any other passage."""
    cues = cues_in(language_of(language, passages))
    mid_message = False  # Whether a player's words are the last thing said.
    for index, passage in enumerate(passages):
        frame = _frame(passage, cues, voice)
        words = passage_part(passage, tail if index == 0 else None)
        told = note_parts(notes[passage.pk]) if notes.get(passage.pk) else ()
        if frame is None:
            if not mid_message:
                yield cue(voice.begin(cues) if opening and index == 0 else cues.carry_on)
            yield words
            yield from told
        else:
            if mid_message:
                yield cue("\n")
            if passage.is_input:
                yield from told
            if opening_words := voice.opener(passage) or frame[0]:
                yield cue(opening_words)
            yield words
            if frame[1]:
                yield cue(frame[1])
            if not passage.is_input:
                yield cue("\n")
                yield from told
        mid_message = passage.is_input


def language_of(language: str, passages: Sequence[Passage]) -> str:
    """Only the window's first passage has a say, so that the prompt holds still as it grows."""
    return languages.of(language, *(passage.text for passage in passages[:1]))


def _frame(passage: Passage, cues: Cues, voice: Voice) -> tuple[str, str] | None:
    """What goes before and after a player's words."""
    if passage.kind == Kind.ADJUSTMENT:
        return "[", "]"
    if not passage.is_input:
        return None
    if passage.kind == Kind.STORY:
        return cues.story, "" if cues.story else f"\n\n{cues.carry_on}"
    asks = cues.and_then and not (cues is ENGLISH and _is_foreign(passage.text))
    question = voice.and_then(passage, cues) if asks else ""
    return (MOVE + cues.say, f'"{question}') if passage.kind == Kind.SAY else (MOVE, question)


def _is_foreign(move: str) -> bool:
    return bool(NOT_ENGLISH.search(move)) or languages.of("", move) not in ("", "en")
