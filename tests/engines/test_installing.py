"""Downloads, from a hub on loopback whose `large` is a few megabytes."""

import asyncio
import hashlib
import random
import shutil
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from storyteller import engines
from storyteller.engines import Choice, EngineError, Kind, Progress
from storyteller.engines.builtin import catalog, download
from tests.engines.helpers import asking, drain, narrate
from tests.real_models import cached, or_skip
from tests.standin import StandIn

MODEL = random.Random(0).randbytes(3_500_000)


class Hub:
    def __init__(self, server, monkeypatch):
        self.server = server
        self.monkeypatch = monkeypatch
        self.cut_after = None
        self.resumes = True
        self.publish(MODEL)

    def publish(self, data):
        self.data = data
        source = catalog.SOURCES["large"]
        file = catalog.File(source.gguf, len(data), hashlib.sha256(data).hexdigest())
        self.monkeypatch.setitem(catalog.SOURCES, "large", replace(source, files=(file,)))
        self.server.routes = {
            f"/{source.repository}/resolve/{source.revision}/{file.name}": self.redirect,
            "/cdn": self.send,
        }

    @property
    def ranges(self):
        return [r.headers.get("range") for r in self.server.requests if r.path == "/cdn"]

    def redirect(self, server, call):
        call.send(b"", 302, Location="/cdn")

    def send(self, server, call):
        start = int(call.headers.get("Range", "bytes=0-")[6:-1]) if self.resumes else 0
        call.begin(206 if start else 200, {"Content-Length": len(self.data) - start})
        call.wfile.write(self.data[start:][: self.cut_after])
        call.close_connection = True


@pytest.fixture
def hub(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(download, "RETRY_SECONDS", 0)
    with StandIn() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield Hub(server, monkeypatch)


def install():
    return drain(engines.install("large", embedder=False))


def installed_bytes():
    return catalog.SOURCES["large"].path.read_bytes()


def pause_part_way():
    async def run():
        steps = engines.install("large", embedder=False)
        while not (step := await anext(steps)).done:
            pass
        await steps.aclose()
        return step.done

    return asyncio.run(run())


def test_a_download_states_its_size_first_and_happens_once(hub, tmp_path):
    steps = install()

    assert steps[0] == Progress("Downloading", 0, len(MODEL))
    assert steps[-1] == Progress("Ready", len(MODEL), len(MODEL))
    assert len(steps) > 3
    assert installed_bytes() == MODEL
    assert not list(tmp_path.glob("models/*/*"))
    install()
    assert hub.ranges == [None]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_paused_download_resumes_or_starts_again(hub, resumes):
    hub.resumes = resumes
    done = pause_part_way()
    assert not engines.is_installed("large")

    assert install()[0].done == done

    assert hub.ranges == [None, f"bytes={done}-"]
    assert installed_bytes() == MODEL


def test_a_connection_that_keeps_breaking_still_gets_there(hub):
    hub.cut_after = 500_000

    install()

    assert len(hub.ranges) == 7
    assert installed_bytes() == MODEL


def test_a_download_that_gets_nowhere_gives_up(hub):
    hub.cut_after, hub.resumes = 1000, False

    with pytest.raises(EngineError, match="Check the internet connection"):
        install()


def test_a_missing_file_is_reported(hub):
    hub.server.routes = {}

    with pytest.raises(EngineError, match="error 404"):
        install()


@pytest.mark.parametrize("data", [MODEL[::-1], MODEL * 2], ids=["changed", "too long"])
def test_a_damaged_download_is_thrown_away(hub, data):
    hub.data = data
    with pytest.raises(EngineError, match="arrived damaged"):
        install()
    assert not engines.is_installed("large")

    hub.data = MODEL
    install()
    assert installed_bytes() == MODEL


def test_a_full_disk_is_noticed_before_downloading(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))

    with pytest.raises(EngineError, match="Free some space"):
        install()
    assert not hub.server.requests


def test_two_installs_at_once_share_one_download(hub):
    async def one():
        return [step async for step in engines.install("large", embedder=False)][-1].status

    async def both():
        return await asyncio.gather(one(), one())

    assert asyncio.run(both()) == ["Ready", "Ready"]
    assert hub.ranges == [None]


def test_a_failed_conversion_installs_nothing_and_keeps_the_download(hub, monkeypatch):
    monkeypatch.setitem(
        catalog.SOURCES, "large", replace(catalog.SOURCES["large"], converted_bytes=1)
    )

    for _ in range(2):
        with pytest.raises(EngineError, match=r"could not be prepared .*config\.json"):
            install()

    assert not engines.is_installed("large")
    assert hub.ranges == [None]


def test_a_ready_made_gguf_narrates_once_downloaded(hub):
    with or_skip():
        hub.publish(cached("tiny").read_bytes())
    install()

    try:
        assert narrate(Choice(Kind.BUILT_IN, "large"), asking(max_tokens=1))[1].reply_tokens == 1
    finally:
        asyncio.run(engines.shut_down())


def test_an_unknown_size_lists_the_real_ones(hub):
    with pytest.raises(EngineError, match="tiny, small, medium, large"):
        drain(engines.install("huge"))


@pytest.mark.parametrize(
    ("cores", "gigabytes", "size"),
    [(1, 1, "tiny"), (2, 32, "small"), (8, 4, "small"), (4, 8, "medium"), (8, 16, "large")],
)
def test_the_recommended_size_follows_cores_and_memory(monkeypatch, cores, gigabytes, size):
    monkeypatch.setattr(catalog, "cores", lambda: cores)
    monkeypatch.setattr(catalog.platform, "system", lambda: "Linux")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))

    assert engines.recommended_size() == size
