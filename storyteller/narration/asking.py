"""Putting memory's questions to a model without losing the story that it has cached."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory import chores
from memory.scene import Job
from stories.history import line
from stories.history.change import Stale
from stories.history.line import Line, snapshot
from stories.models import Passage
from storyteller.engines.protocol import Message, Request, Sampling
from storyteller.narration import wording
from storyteller.narration.meter import Meter
from storyteller.narration.model import Model
from storyteller.narration.parts import Section, messages
from storyteller.narration.prompt import Prompt

PLAIN = Sampling(temperature=0.0, repeat_penalty=1.0)
ALONE = Message("system", "You keep the records of a story. Answer exactly what you are asked.")
USABLE = 0.9  # Of the context: these prompts are counted by the story's calibration.


@dataclass(frozen=True)
class Question:
    job: Job
    model: Model
    request: Request
    follows_story: bool = False


def next_question(
    head: Passage, prompt: Prompt, narrator: Model, summariser: Model | None, may_wipe: bool
) -> tuple[Question | None, bool]:
    """The next job, by choice one that follows the story; and whether one waits for a pause."""
    meter = Meter() if summariser else prompt.meter
    context = min(narrator.context, (summariser or narrator).context)
    room = int(context * USABLE) - meter.total([ALONE, ALONE])
    unrelated = None
    with snapshot():
        if not line.is_on_line(head):
            raise Stale
        for job in chores.due(Line.to(head), prompt.start.depth, room, meter.cost):
            if summariser and job.is_summary:
                return Question(job, summariser, _alone(job)), False
            if request := _after_the_story(job, prompt):
                return Question(job, narrator, request, follows_story=True), False
            unrelated = unrelated or job
    if unrelated and may_wipe:
        return Question(unrelated, narrator, _alone(unrelated)), False
    return None, unrelated is not None


def _after_the_story(job: Job, prompt: Prompt) -> Request | None:
    """The story's own prompt, cut at the job's anchor, if that holds all that the job needs."""
    start = prompt.start
    if job.since < start.depth + (start.tail is not None):
        return None
    story = (i for i, part in enumerate(prompt.parts) if part.section == Section.STORY)
    end = next((i for i in story if prompt.parts[i].passage_id == job.anchor.pk), None)
    if end is None or any(part.depth > job.anchor.depth for part in prompt.parts[:end]):
        return None
    gap = "\n\n" if prompt.parts[end].role == "user" else ""
    asked = messages([*prompt.parts[: end + 1], wording.cue(gap + job.question)])
    if prompt.meter.total(asked) + job.max_tokens > prompt.context:
        return None
    return _request(job, asked)


def _alone(job: Job) -> Request:
    return _request(job, [ALONE, Message("user", job.alone)])


def _request(job: Job, prompt: Sequence[Message]) -> Request:
    return Request(prompt, job.max_tokens, PLAIN, schema=job.schema)
