"""Putting memory's questions to a model without losing the story that it has cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from memory import chores
from memory.direction.chores import Suggest
from memory.scene import Job
from memory.summaries.jobs import Haste, SummaryJob
from memory.world.chores import Reading
from stories.history.change import Stale, current
from stories.history.line import Line, snapshot
from stories.models import Head, Passage
from storyteller.engines.protocol import Message, Request, Sampling
from storyteller.narration import wording
from storyteller.narration.cues import write_in
from storyteller.narration.meter import Meter
from storyteller.narration.model import Model
from storyteller.narration.parts import Part, Section, length, messages, shared_length
from storyteller.narration.prompt import Prompt
from storyteller.painting import moments

PLAIN = Sampling(temperature=0.0, repeat_penalty=1.0)
AFRESH = Sampling(temperature=0.5, repeat_penalty=1.0)  # Or Rebuild would give the same words.
ALONE = Message("system", "You keep the records of a story. Answer exactly what you are asked.")
USABLE = 0.9  # Of the context: these prompts are counted by the story's calibration.
COLD = 0.9
BRIEF_SECONDS = 1.0


class Pace(Enum):
    """How soon the story's next move may come."""

    TYPING = auto()
    PLAYING = auto()
    LULL = auto()


@dataclass(frozen=True, eq=False)
class Question:
    job: Job
    model: Model
    request: Request
    follows_story: bool = False
    wipes: bool = False  # Whether the narrator will have to read its prompt again afterwards.


def next_question(
    head: Head,
    prompt: Prompt,
    narrator: Model,
    summariser: Model | None,
    may_wipe: bool,
    is_open: bool,
    pace: Pace = Pace.LULL,
) -> tuple[Question | None, bool]:
    """The next job, by choice one that follows the story; and whether one waits for a pause."""
    meter = Meter() if summariser else prompt.meter
    context = min(narrator.context, (summariser or narrator).context)
    room = int(context * USABLE) - meter.total([ALONE, ALONE])
    with snapshot():
        # After a correction, its jobs would be asked of a prompt that has the old words.
        if current(head.story_id).head.revision != head.revision:
            raise Stale
        jobs = [*chores.due(Line.to(head.passage), prompt.start.depth, room, meter.cost)]
        jobs += moments.due(head.passage)
        questions = [_question(job, prompt, narrator, summariser) for job in jobs]
    # Unless the model is open to this story, it holds another, and this prompt would wipe that.
    harmless = [q for q in questions if not q.wipes and (is_open or q.model is not narrator)]
    if not may_wipe:
        behind = [q for q in harmless if _turns_behind(q, head.passage)]
        # Oldest first, so that the model answers each on its way through the prompt.
        in_passing = sorted(behind, key=lambda q: q.job.anchor.depth)
        free = [q for q in in_passing if not _would_delay(q, prompt, pace)]
        rest = [q for q in harmless if _turns_behind(q, head.passage) <= _spare_turns(q, pace)]
        harmless = free + rest
    is_cold = is_open and pace != Pace.TYPING and _is_cold(prompt, narrator)
    allowed = {Haste.AT_ONCE, Haste.WHEN_COLD} if is_cold else {Haste.AT_ONCE}
    # These go first: a question that follows the story would fill the cache that they wipe.
    pressing = [q for q in questions if q.wipes and _haste(q.job) in allowed]
    in_a_pause = sorted(questions, key=lambda q: q.wipes) if may_wipe else []
    question = next(iter(pressing + harmless + in_a_pause), None)
    return question, question is None and bool(questions)


def _question(job: Job, prompt: Prompt, narrator: Model, summariser: Model | None) -> Question:
    if summariser and job.is_summary:
        # Another model leaves the cache alone, but a summary of what has left changes the prompt.
        return Question(job, summariser, _alone(job, prompt), wipes=_has_left(job, prompt))
    if request := _after_the_story(job, prompt):
        return Question(job, narrator, request, follows_story=True)
    return Question(job, narrator, _alone(job, prompt), wipes=True)


def _turns_behind(question: Question, head: Passage) -> int:
    """How many it would cut from the model's cache. Zero if somebody waits on it."""
    job = question.job
    is_chore = isinstance(job, Reading | SummaryJob) and _haste(job) != Haste.AT_ONCE
    return head.turn - job.anchor.turn if is_chore and question.follows_story else 0


def _spare_turns(question: Question, pace: Pace) -> int:
    """How many are worth reading again. A summary can wait, but a passage is read now or never."""
    return int(pace != Pace.TYPING or isinstance(question.job, Reading))


def _would_delay(question: Question, prompt: Prompt, pace: Pace) -> bool:
    """Whether it would leave turns for the model to read again, just when a move may come.

    Otherwise a slow model that falls behind once makes each Send wait for longer than the last.
    """
    if pace == Pace.LULL:
        return False
    model = question.model
    # What it has yet to read costs nothing to lose, unless there is no time left to read it.
    wanted = prompt.messages if pace == Pace.TYPING else model.already_read(prompt.messages)
    lost = length(wanted) - shared_length(wanted, question.request.messages)
    return lost > model.reading_speed * BRIEF_SECONDS


def _haste(job: Job) -> Haste:
    return job.haste if isinstance(job, SummaryJob) else Haste.IN_A_PAUSE


def _is_cold(prompt: Prompt, narrator: Model) -> bool:
    """Whether nearly all of the window is unread, as it is when the window has just moved."""
    window = length(prompt.messages[1:])
    return narrator.unread(prompt.messages) > window * COLD


def _has_left(job: Job, prompt: Prompt) -> bool:
    return job.since < prompt.start.depth + (prompt.start.tail is not None)


def _after_the_story(job: Job, prompt: Prompt) -> Request | None:
    """The story's own prompt, cut at the job's anchor, if that holds all that the job needs."""
    if _has_left(job, prompt):
        return None
    question, abridge = _in_language(job.question, job, prompt), isinstance(job, moments.Question)
    asked = following(prompt, job.anchor, question, job.max_tokens, abridge=abridge)
    return _request(job, asked) if asked else None


def following(
    prompt: Prompt, passage: Passage, question: str, max_tokens: int, *, abridge: bool = False
) -> list[Message] | None:
    """The prompt as far as a passage, then a question. None if it would tell of what came later.

    With `abridge`, the turns just before the passage's own make way if there is no room. The model
    then reads those few again, where a prompt of its own would have it read everything.
    """
    story = (i for i, part in enumerate(prompt.parts) if part.section == Section.STORY)
    end = next((i for i in story if prompt.parts[i].passage_id == passage.pk), None)
    if end is None or any(part.depth > passage.depth for part in prompt.parts[:end]):
        return None
    parts = prompt.parts[: end + 1]
    turns = [i + 1 for i, part in enumerate(parts[:end]) if part.role == "assistant"]
    shorter = (parts[:cut] + parts[turns[-1] :] for cut in turns[-2::-1] if abridge)
    tries = (with_question(prompt, each, question, max_tokens) for each in chain([parts], shorter))
    return next(filter(None, tries), None)


def with_question(
    prompt: Prompt, parts: Sequence[Part], question: str, max_tokens: int
) -> list[Message] | None:
    """None if that leaves no room for the answer."""
    asked = ending_in(parts, question)
    return asked if prompt.meter.total(asked) + max_tokens <= prompt.context else None


def ending_in(parts: Sequence[Part], question: str) -> list[Message]:
    gap = "\n\n" if parts[-1].role == "user" else ""
    return messages([*parts, wording.cue(gap + question)])


def _alone(job: Job, prompt: Prompt) -> Request:
    return _request(job, [ALONE, Message("user", _in_language(job.alone, job, prompt))])


def _in_language(question: str, job: Job, prompt: Prompt) -> str:
    """For the jobs whose answers are prose. The world's quote the story."""
    tongue = write_in(prompt.language) if job.is_summary or isinstance(job, Suggest) else ""
    return f"{question} {tongue}" if tongue else question


def _request(job: Job, prompt: Sequence[Message]) -> Request:
    sampling = AFRESH if _haste(job) == Haste.AT_ONCE else PLAIN
    return Request(prompt, job.max_tokens, sampling, schema=job.schema)
