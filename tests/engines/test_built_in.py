import asyncio
import subprocess
import sys
import time
from dataclasses import replace

import httpx
import psutil
import pytest

from storyteller import engines
from storyteller.engines import Choice, EngineError, Kind, Sampling, engine_for
from storyteller.engines.builtin import runtime
from storyteller.engines.builtin.catalog import SOURCES
from tests.engines.helpers import asking, narrate

BRIEF = asking(max_tokens=2)


def child():
    return runtime.narrator.running.process


def test_it_starts_on_demand_and_stays_until_the_context_changes(built_in):
    assert not asyncio.run(engine_for(built_in).is_loaded())
    narrate(built_in, BRIEF)
    first = child()
    assert asyncio.run(engine_for(built_in).is_loaded())

    finish = narrate(built_in, BRIEF)[1]
    assert child() is first
    assert finish.cached_tokens == finish.prompt_tokens - 1

    narrate(replace(built_in, context=1024), BRIEF)
    assert child().alive
    assert not first.alive


def test_it_is_locked_down(built_in):
    narrate(built_in, BRIEF)
    process, key = psutil.Process(child().pid), runtime.narrator.running.key

    with httpx.Client(base_url=child().answer(), trust_env=False) as stranger:
        refused = stranger.post("/v1/chat/completions", headers={"Origin": "http://other.test"})
        assert refused.status_code == 401
        assert refused.headers.get("access-control-allow-origin") not in ("*", "http://other.test")
        assert not stranger.get("/").is_success
    assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
    assert key not in str(process.cmdline())


def test_dying_in_mid_reply_is_explained_and_the_next_try_restarts_it(built_in):
    async def play():
        request = asking("Count from 1 to 900: 1, 2, 3,", 2000, sampling=Sampling(temperature=0))
        async for _ in engine_for(built_in).chat(request):
            child().stop()

    with pytest.raises(EngineError, match=r"narrator stopped .* Try again"):
        asyncio.run(play())

    assert narrate(built_in, BRIEF)[1].reply_tokens


def test_it_ends_when_the_server_is_killed(built_in):
    script = (
        "import asyncio, django, pathlib, sys\n"
        "django.setup()\n"
        "from storyteller.engines.builtin.runtime import Load, narrator\n"
        "_, child = asyncio.run(narrator.open(Load(pathlib.Path(sys.argv[1]), 512)))\n"
        "print(child.pid, flush=True)\n"
        "input()"
    )
    command = [sys.executable, "-c", script, SOURCES["tiny"].path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        orphan = psutil.Process(int(server.stdout.readline()))
        server.kill()

    def running():
        try:
            return orphan.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while running() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not running()


def test_testing_a_file_of_the_players_own_leaves_the_running_model_alone(built_in, tmp_path):
    own = SOURCES["tiny"].path
    narrate(built_in, BRIEF)
    first = child()
    choice = Choice(Kind.BUILT_IN, str(own), context=512)

    assert asyncio.run(engines.check(choice)).context == 8192
    assert first.alive
    assert narrate(choice, BRIEF)[1].reply_tokens


def test_a_truncated_file_is_explained(built_in, tmp_path):
    own = tmp_path / "own.gguf"
    with SOURCES["tiny"].path.open("rb") as whole:
        own.write_bytes(whole.read(5_000_000))

    with pytest.raises(EngineError, match=r"could not load own\.gguf .*corrupted or incomplete"):
        narrate(replace(built_in, model=str(own)))


@pytest.mark.parametrize(
    ("model", "message"),
    [("medium", "is not downloaded"), ("minilm", "cannot narrate"), (__file__, "nor a GGUF file")],
    ids=["absent", "embedder", "not GGUF"],
)
def test_a_model_that_cannot_narrate_starts_nothing(built_in, model, message):
    with pytest.raises(EngineError, match=message):
        narrate(replace(built_in, model=model))

    assert runtime.narrator.running is None


def test_a_missing_system_library_is_named(built_in, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(runtime, "_runtime_loads", False)

    with pytest.raises(EngineError, match="Install libgomp1"):
        narrate(built_in)


def test_the_server_starts_without_the_heavy_libraries():
    script = (
        "import sys, storyteller.engines; print({'numpy', 'gguf', 'xllamacpp'} & {*sys.modules})"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_file_of_ones_own_sees_only_with_the_projector_of_its_name(tmp_path):
    (tmp_path / "own.gguf").write_bytes(b"GGUF")
    (tmp_path / "mmproj-other.gguf").touch()
    engine = engines.engine_for(Choice(Kind.BUILT_IN, str(tmp_path / "own.gguf")))
    assert not asyncio.run(engine.sees())
    (tmp_path / "mmproj-own.gguf").touch()
    assert asyncio.run(engine.sees())
