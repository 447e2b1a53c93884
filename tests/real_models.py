"""Real models for tests and benchmarks, kept in the user's cache folder.

    with Ollama("tiny", "minilm") as ollama:
        choice = ollama.choice("tiny")
    link_built_in(data_folder, "tiny", "minilm")

Both raise Unavailable, which the fixtures here turn into a skip. To fill the cache beforehand:

    python -m tests.real_models [SIZE ...]
"""

import argparse
import asyncio
import hashlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from django.conf import settings
from platformdirs import user_cache_path

from storyteller import engines
from storyteller.engines import Choice, Kind
from storyteller.engines.builtin.catalog import SOURCES

CACHE = Path(
    os.environ.get("STORYTELLER_TEST_CACHE")
    or user_cache_path("storyteller-tests", appauthor=False)
).resolve()
SMALLEST = ("tiny", "minilm")
OLLAMA_NAMES = {
    "tiny": "smollm2:135m",
    "small": "smollm2:360m",
    "medium": "smollm2:1.7b",
    "minilm": "all-minilm:latest",
}
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


class Unavailable(Exception):
    pass


def cached(size):
    """The size's GGUF file, which the product's own installer fetches the first time."""
    path = CACHE / "models" / SOURCES[size].gguf
    if not path.exists():
        # In another process, since the installer fills whichever data folder the settings name.
        command = [sys.executable, "-m", "tests.real_models", size]
        run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
        if run.returncode:
            raise Unavailable(f"The {size} model could not be fetched: {run.stderr.strip()}")
    return path


def link_built_in(home, *sizes):
    """Install built-in sizes, by default the smallest and MiniLM, in a data folder."""
    if problem := engines.runtime_problem():
        raise Unavailable(problem)
    for size in sizes or SMALLEST:
        _link(cached(size), Path(home, "models", SOURCES[size].gguf))


class Ollama:
    """A real Ollama on a free loopback port, which holds just the given sizes."""

    def __init__(self, *sizes):
        self.sizes = sizes or SMALLEST

    def __enter__(self):
        program = shutil.which("ollama")
        if not program:
            raise Unavailable("ollama is not on the PATH")
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ollama-")))
            self.log = self.folder / "log"
            env = {k: v for k, v in os.environ.items() if not k.startswith("OLLAMA_")} | {
                "HOME": str(self.folder),
                "OLLAMA_HOST": "127.0.0.1:0",
                "OLLAMA_MODELS": str(self.folder / "models"),
                "OLLAMA_NO_CLOUD": "1",
            }
            with self.log.open("wb") as log:
                self.process = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
            stack.callback(self.stop)
            self.url = self._address()
            for size in self.sizes:
                self._import(size)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def choice(self, size="tiny", context=4096):
        return Choice(Kind.OLLAMA, OLLAMA_NAMES[size], self.url, context)

    def post(self, path, **body):
        response = httpx.post(self.url + path, json=body, trust_env=False, timeout=300)
        assert response.is_success, response.text
        return response.json()

    def stop(self):
        if self.process.poll() is None:
            runners = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait()
            for runner in runners:
                with suppress(psutil.NoSuchProcess):
                    runner.kill()

    def _address(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := re.search(rb"Listening on (127\.0\.0\.1:\d+)", self.log.read_bytes()):
                return f"http://{found[1].decode()}"
            time.sleep(0.02)
        raise RuntimeError(f"Ollama did not start:\n{self.log.read_text()}")

    def _import(self, size):
        # Both narrators run the same file, so one download serves them and their figures compare.
        path = cached(size)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        _link(path, self.folder / "models" / "blobs" / f"sha256-{digest}")
        chat = {"template": CHATML, "parameters": {"stop": ["<|im_start|>", "<|im_end|>"]}}
        self.post(
            "/api/create",
            model=OLLAMA_NAMES[size],
            files={path.name: f"sha256:{digest}"},
            stream=False,
            **({} if size == "minilm" else chat),
        )


@contextmanager
def llama_server(size, *options):
    """The choice of a real `llama-server`, started as a player would start it."""
    program = shutil.which("llama-server")
    if not program:
        raise Unavailable("llama-server is not on the PATH")
    path = cached(size)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [program, "-m", path, "--host", "127.0.0.1", "--port", port, "--offline", *options]
    choice = Choice(Kind.OPENAI, path.name, f"http://127.0.0.1:{port}")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while not _answers(choice.url):
                assert process.poll() is None and time.monotonic() < deadline, "It did not start."
                time.sleep(0.1)
            yield choice
        finally:
            process.kill()


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False


@contextmanager
def or_skip():
    try:
        yield
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def real_ollama():
    with or_skip(), Ollama() as ollama:
        yield ollama


@pytest.fixture(scope="module")
def real_llama_cpp():
    """The choices of a narrator and of an embedder."""
    with (
        or_skip(),
        llama_server("tiny", "-c", "8192") as narrator,
        llama_server("minilm", "--embedding") as embedder,
    ):
        yield narrator, embedder


@pytest.fixture
def built_in(settings, tmp_path):
    """The choice of the smallest built-in narrator, in this process. MiniLM is installed too."""
    settings.HOME = tmp_path
    with or_skip():
        link_built_in(tmp_path)
    yield Choice(Kind.BUILT_IN, "tiny")
    asyncio.run(engines.shut_down())


def _link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        try:
            target.hardlink_to(source)
        except OSError:  # They are on different disks.
            target.symlink_to(source)


async def _prefetch(sizes):
    for size in sizes:
        async for _ in engines.install(size, embedder=False):
            pass
        print(SOURCES[size].path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fetch real models into the tests' cache.")
    parser.add_argument("sizes", nargs="*", default=SMALLEST, help=", ".join(SOURCES))
    settings.configure(HOME=CACHE, USE_I18N=False)
    try:
        asyncio.run(_prefetch(parser.parse_args().sizes))
    except engines.EngineError as error:
        sys.exit(str(error))
