"""The household's model download. It belongs to the server, so closing the tab stops nothing."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from django.utils.translation import gettext as _

from storyteller import background, engines
from storyteller.engines import EngineError, Offer, Progress
from storyteller.household.household_form import HouseholdForm
from storyteller.narration import lifetime


@dataclass(frozen=True)
class Step:
    """One model to fetch, and the settings that change once it is here."""

    offer: Offer
    fetch: Callable[[], AsyncGenerator[Progress]]
    changes: Mapping[str, Any] = field(default_factory=dict)


def built_in(offer: Offer, changes: Mapping[str, Any]) -> Step:
    return Step(offer, partial(engines.install, offer.name, embedder=False), changes)


def steps_for(form: HouseholdForm) -> list[Step]:
    """Fetch what the form lacks, and then save it."""
    *first, last = form.missing
    edited = [name for name in form.changed_data if name != "version"]
    changes = {name: form[name].value() for name in [*edited, "source", "size"]}
    return [*(built_in(offer, {}) for offer in first), built_in(last, changes)]


class Download:
    def __init__(self, steps: list[Step]) -> None:
        self.state: Literal["running", "paused", "failed", "done"] = "running"
        self.offer = steps[0].offer
        self.progress = Progress(_("Starting"))
        self.problem = ""
        self._steps = steps
        self._task: asyncio.Task[None] | None = None

    async def resume(self) -> None:
        if self._steps and (self._task is None or self._task.done()):
            self.state = "running"
            self._task = background.start(self._run())

    async def pause(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])
            self.state = "paused"

    async def _run(self) -> None:
        try:
            while self._steps:
                await self._take(self._steps[0])
                del self._steps[0]
            self.state = "done"
        except EngineError as error:
            self.state, self.problem = "failed", str(error)
        except Exception:
            self.state = "failed"
            self.problem = _("Something went wrong. The details are in Storyteller’s terminal.")
            raise

    async def _take(self, step: Step) -> None:
        if self.offer != step.offer:
            self.offer, self.progress = step.offer, Progress(_("Starting"))
        async with aclosing(step.fetch()) as reports:
            async for report in reports:
                self.progress = report
        if step.changes:
            self.progress = Progress(_("Trying it out"), self.progress.done, self.progress.total)
            await background.in_thread(choose, step.changes)


current: Download | None = None
_changing = threading.Lock()


def start(steps: list[Step]) -> None:
    """Begin, in place of any other download. What that one had fetched is kept."""
    _replace(Download(steps))


def dismiss() -> None:
    _replace(None)


def _replace(download: Download | None) -> None:
    global current
    with _changing:
        if current:
            background.wait_for(current.pause())
        current = download
        if download:
            background.wait_for(download.resume())


def choose(changes: Mapping[str, Any]) -> None:
    """Change these settings and no others; or raise EngineError."""
    form = HouseholdForm.changing(changes)
    if not form.commit():
        raise EngineError(form.problems)
    lifetime.settings_changed()
