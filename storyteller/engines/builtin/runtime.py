"""Keeps the built-in servers running: started on demand, and replaced when dead or outdated."""

import asyncio
import importlib.util
import secrets
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil
from django.utils.translation import gettext as _

from storyteller.engines.builtin.catalog import cores
from storyteller.engines.builtin.process import Process
from storyteller.engines.link import Link
from storyteller.engines.protocol import EngineError

LOAD_SECONDS = 10 * 60.0

_runtime_loads = False


@dataclass(frozen=True)
class Load:
    path: Path
    context: int
    embedding: bool = False
    projector: Path | None = None  # What lets the model see.


@dataclass(frozen=True)
class Running:
    load: Load
    process: Process
    key: str


class Slot:
    """Room for one model. Loading carries on even if the request that began it is cancelled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.running: Running | None = None

    def holds(self, load: Load) -> bool:
        running = self.running
        return running is not None and running.load == load and running.process.ready

    async def open(self, load: Load) -> tuple[Link, Process]:
        running = self.running
        if running and running.load == load and running.process.ready:
            return _link(running), running.process
        return await asyncio.to_thread(self._open, load)

    def close(self) -> None:
        with self._lock:
            if self.running:
                self.running.process.stop()
            self.running = None

    def _open(self, load: Load) -> tuple[Link, Process]:
        with self._lock:
            running = self.running
            if not (running and running.load == load and running.process.alive):
                if running:
                    running.process.stop()  # First, since two models may not fit in memory.
                running = self.running = _start(load)
        if running.process.answer(LOAD_SECONDS):
            return _link(running), running.process
        cause = _("it took too long") if running.process.alive else running.process.last_words()
        running.process.stop()
        raise EngineError(
            runtime_problem()
            or _(
                "The built-in narrator could not load %(file)s (%(cause)s). If the file is "
                "damaged, delete it from %(folder)s and download it again. Otherwise choose a "
                "smaller model or a shorter context in Settings, or use Ollama."
            )
            % {"file": load.path.name, "cause": cause, "folder": load.path.parent}
        )


narrator = Slot()
embedder = Slot()


async def shut_down() -> None:
    """Stop the built-in servers. They start again when they are next needed."""
    for slot in (narrator, embedder):
        await asyncio.to_thread(slot.close)


def runtime_problem() -> str | None:
    """Why the built-in narrator cannot run here, and the cure. The first call blocks briefly."""
    global _runtime_loads
    if _runtime_loads:
        return None
    if importlib.util.find_spec("xllamacpp") is None:
        return _("The built-in narrator is not available for this kind of computer. Use Ollama.")
    # In another process, because a library built for a newer processor crashes as it loads.
    probe = subprocess.run(
        [sys.executable, "-P", "-c", "import xllamacpp; xllamacpp.CommonParams()"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    _runtime_loads = probe.returncode == 0
    return None if _runtime_loads else _diagnose(probe)


def _diagnose(probe: subprocess.CompletedProcess[str]) -> str:
    if "libgomp" in probe.stderr:
        return _(
            "The built-in narrator needs the OpenMP library. Install libgomp1 (Debian, Ubuntu) "
            "or libgomp (Fedora), or use Ollama."
        )
    if "DLL load failed" in probe.stderr:
        return _(
            "The built-in narrator needs the Microsoft Visual C++ Redistributable. "
            "Install it, or use Ollama."
        )
    if lines := probe.stderr.strip().splitlines():
        return _("The built-in narrator cannot run on this computer (%(cause)s). Use Ollama.") % {
            "cause": lines[-1][:300]
        }
    return _(
        "The built-in narrator crashed as it started, as it does on a processor without "
        "AVX2. Use Ollama."
    )


def _start(load: Load) -> Running:
    key = secrets.token_urlsafe(32)
    spare_mib = min(2048, psutil.virtual_memory().total // 16 // 2**20)
    orders = {
        "path": str(load.path),
        "projector": str(load.projector or ""),
        "context": load.context,
        "embedding": load.embedding,
        "key": key,
        # The embedder works in the background, and must leave room for narration.
        "threads": max(1, cores() // 2) if load.embedding else cores(),
        "cache_mib": 0 if load.embedding else spare_mib,
    }
    return Running(load, Process("serve", orders), key)


def _link(running: Running) -> Link:
    return Link(
        running.process.answer() or "", api_key=running.key, called=_("the built-in narrator")
    )
