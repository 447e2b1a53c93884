"""What narration does as the server starts and stops."""

import asyncio
from datetime import timedelta

from django.utils import timezone

from stories.models import Head
from storyteller import background
from storyteller.narration import arrivals, attendant, claims, drafts, live, model, runner
from storyteller.painting import moments, studio
from storyteller.play import audience
from storyteller.search import index

# A player who starts Storyteller to play should have the model first.
RESUME_SECONDS = 30
RESUME_STORIES = 10
RESUME_AGE = timedelta(days=7)


async def start() -> None:
    background.attach()
    await background.in_thread(runner.fail_unfinished)
    await studio.own_up()
    background.start(_resume_chores())
    background.start(arrivals.attend())
    background.start(index.keep_up())


async def stop() -> None:
    await background.finish()
    attendant.forget_all()
    audience.forget_all()
    claims.forget_all()
    drafts.forget_all()
    model.forget_models()
    live.by_story.clear()
    moments.forget_all()
    studio.forget_all()


def settings_changed() -> None:
    background.soon(attendant.wake_all)


async def _resume_chores() -> None:
    """Other stories catch up when they are next opened."""
    await asyncio.sleep(RESUME_SECONDS)
    recent = Head.objects.filter(played_at__gt=timezone.now() - RESUME_AGE).order_by("-played_at")
    for story_id in await background.in_thread(
        lambda: list(recent.values_list("pk", flat=True)[:RESUME_STORIES])
    ):
        attendant.wake(story_id)
