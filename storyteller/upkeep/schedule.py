"""The server's daily backup, which gives way to play."""

import asyncio
import logging
import threading
from pathlib import Path

from stories.models import Narration, Scenario, Story
from storyteller import background
from storyteller.upkeep import Trouble, automatic

log = logging.getLogger(__name__)

FIRST_SECONDS = 60.0
# Looking often, by the calendar, catches up after the machine has been asleep or off.
EVERY_SECONDS = 900.0
WAIT_SECONDS = 0.25
MOST_WAITS = 1200  # Five minutes in all. A household that never pauses still needs its backup.


class Stopping(Exception):
    pass


async def back_up_daily(home: Path) -> None:
    stopping = threading.Event()
    try:
        await asyncio.sleep(FIRST_SECONDS)
        while True:
            # Shielded, or a cancellation would wait for the thread that it has to stop.
            await asyncio.shield(background.in_thread(back_up_if_due, home, stopping))
            await asyncio.sleep(EVERY_SECONDS)
    finally:
        stopping.set()


def back_up_if_due(home: Path, stopping: threading.Event) -> None:
    waits = 0

    def give_way() -> None:
        nonlocal waits
        while waits < MOST_WAITS and not stopping.is_set() and _is_narrating():
            waits += 1
            stopping.wait(WAIT_SECONDS)
        if stopping.is_set():
            raise Stopping

    try:
        if automatic.is_due(home) and (Story.objects.exists() or Scenario.objects.exists()):
            automatic.daily(home, give_way)
    except Exception as error:  # The next look tries again.
        if not stopping.is_set():
            log.error("The daily backup failed. %s", error, exc_info=not isinstance(error, Trouble))


def _is_narrating() -> bool:
    return Narration.objects.filter(failure="").exists()
