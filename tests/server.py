"""The real `storyteller serve`, as a child process. For tests and benchmarks."""

import os
import queue
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

STORYTELLER = (sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py"))
PATIENCE = 60


@cache
def _unanswered_socket():
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def nobody_home():
    """An address that refuses connections. We hold its port, so nothing else can answer there."""
    return f"http://127.0.0.1:{_unanswered_socket().getsockname()[1]}"


def environment(home, ollama=None, **extra):
    """What a child needs so as never to touch a player's data folder or Ollama."""
    # Without cached bytecode, each start takes three times as long.
    ours = ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return inherited | {
        "STORYTELLER_HOME": str(home),
        "OLLAMA_HOST": ollama or nobody_home(),
        **extra,
    }


def run(home, *arguments, command=STORYTELLER, timeout=PATIENCE, **extra):
    """Run one `storyteller` command to its end."""
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=environment(home, **extra),
        capture_output=True,
        text=True,
        timeout=timeout,
    )


class Server:
    """Use as a context manager, or call `start` and `stop`. `url` has no slash at its end."""

    def __init__(self, home, *, ollama=None, command=STORYTELLER, cwd=None, arguments=(), **extra):
        self.home = Path(home)
        self.port = 0
        self.process = None
        self._command = command
        self._cwd = cwd
        self._arguments = arguments
        self._environment = environment(home, ollama, **extra)
        self._log = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        """All that it has printed, in every run."""
        return "".join(self._log)

    def start(self):
        """Start on any free port the first time, and on that same port afterwards."""
        self.process = subprocess.Popen(
            [*self._command, "serve", "--port", str(self.port), "--no-browser", *self._arguments],
            env=self._environment,
            cwd=self._cwd or tempfile.gettempdir(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        ports = queue.SimpleQueue()
        self._reader = threading.Thread(
            target=self._read, args=[self.process.stdout, ports], daemon=True
        )
        self._reader.start()
        try:
            port = ports.get(timeout=PATIENCE)
        except queue.Empty:
            port = None
        if port is None:
            self.kill()
            raise RuntimeError(f"The server did not start:\n{self.log}")
        self.port = port
        return self

    def stop(self, how=signal.SIGTERM):
        """Ask it to stop, and return its exit status."""
        self.process.send_signal(how)
        try:
            return self._wait()
        except subprocess.TimeoutExpired:
            self.kill()
            raise RuntimeError(f"The server did not stop:\n{self.log}") from None

    def kill(self):
        """As `kill -9`: it gets no chance to save anything."""
        self.process.kill()
        self._wait()

    def restart(self):
        self.stop()
        return self.start()

    def _wait(self):
        status = self.process.wait(PATIENCE)
        self._reader.join(5)
        return status

    def _read(self, output, ports):
        with output:
            for line in output:
                self._log.append(line)
                if found := re.match(r"Storyteller is at http://127\.0\.0\.1:(\d+)/", line):
                    ports.put(int(found[1]))
        ports.put(None)
