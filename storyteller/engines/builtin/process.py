"""A child process that cannot outlive its parent: both ends of the arrangement.

The parent writes one line of orders to the child's stdin, where no other user can read them, and
keeps the pipe open. However the parent ends, the pipe closes, and the child exits.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

lazy from django.utils.translation import gettext as _  # The child imports this file too.

_ANSWER = "storyteller-answer: "


class Process:
    """Uses threads, because the event loop that daphne runs on Windows has no subprocesses."""

    def __init__(self, module: str, orders: dict[str, Any]) -> None:
        self._output: deque[str] = deque(maxlen=200)
        self._answer: str | None = None
        self._settled = threading.Event()
        self._popen = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.{module}"],
            cwd=Path(__file__).parents[3],  # Where `-m` finds this very package first.
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Ctrl-C is for the server, which first saves the story.
        )
        self.pid = self._popen.pid
        threading.Thread(target=self._attend, args=[orders], daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    @property
    def ready(self) -> bool:
        return self._answer is not None and self.alive

    def answer(self, seconds: float | None = None) -> str | None:
        """Block until the child answers. None means that it ended, or that time ran out."""
        self._settled.wait(seconds)
        return self._answer

    def has_ended(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(seconds)
        return not self.alive

    def stop(self) -> None:
        self._popen.kill()  # It has nothing to save.
        self._popen.wait()

    def last_words(self) -> str:
        """The best clue to why the child ended."""
        code = self._popen.poll()
        if code in (-signal.SIGILL, 0xC000001D):
            return _("this processor lacks instructions that it needs, such as AVX2")
        if code == -9:
            return _("it was killed, perhaps for lack of memory")
        lines = list(self._output)
        # llama.cpp gives the cause first, and Python last.
        causes = [line for line in lines if re.search(r"error loading|failed to allocate", line)]
        clue = causes[0] if causes else lines[-1] if lines else _("exit code %s") % code
        return re.sub(r"^[\d.]+ [A-Z] ", "", clue)[:300]

    def _attend(self, orders: dict[str, Any]) -> None:
        stdin, stdout = self._popen.stdin, self._popen.stdout
        assert stdin and stdout
        with suppress(OSError), stdin, stdout:
            with suppress(OSError):  # If it has died already, its output says why.
                print(json.dumps(orders), file=stdin, flush=True)
            for line in stdout:
                if _ANSWER in line:
                    self._answer = line.partition(_ANSWER)[2].strip()
                    self._settled.set()
                elif line.strip():
                    self._output.append(line.strip())
        self._popen.wait()
        self._settled.set()


def _environment() -> dict[str, str]:
    # OpenMP's threads spin while they wait for each other. When the browser takes a core from one
    # of them, the default of 300,000 spins makes the model several times slower.
    tuning = {"GOMP_SPINCOUNT": "300"}
    return tuning | {k: v for k, v in os.environ.items() if not k.startswith("LLAMA_")}


def obey(work: Callable[..., str]) -> NoReturn:
    """In the child: carry out the orders, answer, and stay until the parent has gone."""
    orders = json.loads(sys.stdin.readline())
    if sys.platform != "win32":  # There, a pending read of stdin blocks the loading of libraries.
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.write(1, f"{_ANSWER}{work(**orders)}\n".encode())
    _exit_with_parent()


def _exit_with_parent() -> NoReturn:
    while os.read(0, 1):
        pass
    os._exit(0)
