"""The prompt, from stable to volatile, so that the model has already read nearly all of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from memory import knowledge
from memory.scene import Choice, Note, Scene, Start, Vector
from stories.history.line import Line
from stories.models import Passage, Story
from storyteller.engines.protocol import EngineError, Message
from storyteller.household.narrator import Narrator
from storyteller.narration import addressing, players, wording
from storyteller.narration.cues import Cues, cues_in
from storyteller.narration.meter import Meter
from storyteller.narration.models import Window
from storyteller.narration.parts import Part, messages
from storyteller.narration.showing import KIND, Showing
from storyteller.narration.window import Span

# Shares of the room, which is the context less the reply.
MARGIN = 0.01  # For the error of the count.
STANDING = 0.2
SUMMARY = 0.12
NOTES = 0.18
# Kept free for the input and what it calls up, so that Send never moves the window.
NEXT_MOVE = 0.06
LEAST_STORY = 0.15
# A move keeps this much of the window. More would mean more moves, and each is a long read.
KEPT = 0.69
AUTHORS_NOTE_TURNS = 3  # It steers only from near the end, so it is told again this often.


class TooLong(EngineError):
    """The sections that are in every prompt leave no room for the story."""

    def __init__(self, message: str, set_up: str, meter: Meter) -> None:
        super().__init__(message)
        self.set_up, self.meter = set_up, meter


@dataclass(frozen=True)
class Prompt:
    parts: list[Part]
    left_out: list[Note]
    start: Start
    meter: Meter
    model: str
    context: int
    language: str = ""
    stop: Sequence[str] = wording.STOP
    openings: Sequence[str] = ()
    window: Window | None = None  # To be kept, if it is new or has new notes.

    @cached_property
    def messages(self) -> list[Message]:
        return messages(self.parts)


@dataclass(frozen=True)
class Ask:
    """What a prompt is for: the reply to `passage`, or whatever the player will do after it."""

    passage: Passage
    narrator: Narrator
    context: int  # Less than the narrator's, once its server has reported an overflow.
    ahead: bool = False
    draft: str = ""
    vector: Vector | None = None
    sees: bool | None = False  # With None, a story that has pictures raises `Unasked`.


def build(ask: Ask) -> Prompt:
    """Call it in a snapshot, and `keep` its window for later prompts to extend."""
    passage, choice = ask.passage, ask.narrator.choice
    (story, cast), line = players.with_cast(passage.story_id), Line.to(passage)
    meter = Meter.of(story.pk, choice.model)
    room = int(ask.context * (1 - MARGIN)) - ask.narrator.reply_length
    showing = Showing(meter)
    if story.has_pictures:
        showing = Showing.of(line, cast.players, meter, room, ask.sees)
    standing = knowledge.standing(story, int(room * STANDING), meter.cost)
    fixed = cast.introduce(wording.fixed_parts(story, standing.chosen))
    authors_note = _authors_note(story)
    space = room - meter.total(messages(fixed)) - sum(meter.cost(n.text) for n in authors_note)
    if space < room * (SUMMARY + NEXT_MOVE + LEAST_STORY):
        raise _too_long(fixed, authors_note, meter, ask.context)

    def summarise(span: Span) -> tuple[Choice, list[Part]]:
        found = Choice()
        if not span.start.is_opening:
            found = knowledge.story_so_far(line, span.start, int(room * SUMMARY), meter.cost)
        return found, wording.summary_parts(found.chosen)

    # Keeping room for an input that is not there yet lets Send find the window as it was read.
    move = passage.text if passage.is_input else ask.draft
    reserve = int(room * NEXT_MOVE)
    own = meter.cost(passage.text) if passage.is_input else 0
    span = Span.last_used(line, choice.context) or Span.holding(line, space, meter, cast)
    _drop_outdated(span, line, authors_note, showing)
    summary, summary_parts = summarise(span)
    free = space - meter.total(messages(summary_parts + span.parts(cast, showing)))
    decided = span.settled_depth >= passage.depth - passage.is_input
    is_new = span.settled_depth < 0 and not span.start.is_opening
    owed = showing.owed(span.held(), span.passages)
    if is_new or free - owed < (0 if decided else max(reserve - own, 0)):
        kept = int((space - meter.total(messages(summary_parts))) * KEPT) + own
        most = space - int(room * SUMMARY) - reserve // 2  # However long the next summary is.
        most = max(most - showing.owed({}, span.passages), most // 4)
        span = Span.holding(line, min(kept, most), meter, cast)
        summary, summary_parts = summarise(span)
        free = space - meter.total(messages(summary_parts + span.parts(cast, showing)))
        decided = False

    held = span.held()
    pictures = showing.choose(span.notes, span.passages, move, free, max(reserve - own, 0))
    free -= sum(map(showing.cost, pictures.chosen))
    # Notes get the same room at Send as they had while the move was typed, so no more go in.
    free -= max(meter.cost(move), reserve // 3) - own
    scene = Scene(
        story=story,
        line=line,
        start=span.start,
        passages=span.passages,
        move=move,
        vector=ask.vector,
        held=held,
        players=cast.players,
        told_here=span.notes.get(passage.pk, []),
        budget=int(room * NOTES),
        room=max(free, 0),
        cost=lambda text: meter.cost(wording.note_text(text)),
    )
    notes = knowledge.notes(scene)
    again = [n for n in authors_note if held.get(n, AUTHORS_NOTE_TURNS) >= AUTHORS_NOTE_TURNS]
    told = pictures.chosen + notes.chosen + again
    if span.passages:
        span.notes[passage.pk] = [*scene.told_here, *told]
        story_parts = span.parts(cast, showing)
    else:
        story_parts = wording.note_parts(told)
    language = wording.language_of(cast.language, span.passages)
    return Prompt(
        parts=fixed + summary_parts + story_parts + _last_cue(ask, cues_in(language), cast),
        left_out=standing.left_out + summary.left_out + pictures.left_out + notes.left_out,
        start=span.start,
        meter=meter,
        model=choice.model,
        context=ask.context,
        language=language,
        stop=cast.stop(),
        window=span.window(choice.context) if span.passages and (told or not decided) else None,
        openings=() if cast.players else addressing.openings(story, span.passages),
    )


def _last_cue(ask: Ask, cues: Cues, cast: players.Cast) -> list[Part]:
    if ask.passage.is_input:
        return []
    if ask.ahead:
        return [wording.cue(wording.MOVE.strip())]
    return [wording.cue(cues.carry_on if ask.passage.depth else cast.begin(cues))]


def _authors_note(story: Story) -> list[Note]:
    text = story.authors_note.strip()
    if not text:
        return []
    key = "author:" + hashlib.sha256(text.encode()).hexdigest()[:12]
    why = _("Told again every %(turns)d turns.") % {"turns": AUTHORS_NOTE_TURNS}
    return [Note(key, _("Author’s note"), f"Author's note: {text}", why)]


def _drop_outdated(span: Span, line: Line, authors_note: list[Note], showing: Showing) -> None:
    held = span.held()
    span.drop(note for note in held if note.kind == "author" and note not in authors_note)
    span.drop(showing.outdated([note for note in held if note.kind == KIND], span.passages))
    if remembered := [note for note in held if note.kind not in ("author", KIND)]:
        span.drop(knowledge.outdated(line, remembered))


def _too_long(fixed: list[Part], authors_note: list[Note], meter: Meter, context: int) -> TooLong:
    own: list[Part | Note] = [*fixed[1:], *authors_note]
    costs = sorted(((meter.cost(p.text), p.label) for p in own), reverse=True)
    longest = ", ".join(
        _("%(label)s (about %(tokens)d tokens)") % {"label": label, "tokens": tokens}
        for tokens, label in costs[:3]
        if tokens * 4 >= costs[0][0]
    )
    return TooLong(
        _(
            "The story’s set-up leaves no room for the story in a context of %(context)d tokens. "
            "Shorten this: %(longest)s. Or raise the context length in Settings."
        )
        % {"context": context, "longest": longest or _("the reply length")},
        "".join(part.text for part in own),
        meter,
    )
