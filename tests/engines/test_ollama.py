import asyncio
from dataclasses import replace

import pytest

from storyteller import engines
from storyteller.engines import EngineError, Kind, Overflow, embedder_for, engine_for
from tests.engines.helpers import UNSORTED, asking, drain, narrate
from tests.standin import Model


@pytest.fixture
def kind():
    return Kind.OLLAMA


def test_no_request_lets_ollama_cut_the_prompt_think_or_reload(standin, choice):
    for request in (asking(), asking(max_tokens=0), asking(schema={"type": "object"}, stop=["x"])):
        narrate(replace(choice, context=2048), request)

    for body in standin.chats:
        assert (body["think"], body["truncate"], body["shift"]) == (False, False, False)
        assert (body["options"]["num_ctx"], body["keep_alive"]) == (2048, "1h")
    assert [body["options"]["num_predict"] for body in standin.chats] == [200, 1, 200]
    assert [body["options"].get("stop") for body in standin.chats] == [None, None, ["x"]]


@pytest.mark.parametrize(
    ("version", "format", "is_as_written"),
    [("0.24.0", "gguf", True), ("0.35.1", "gguf", False), ("0.35.1", "safetensors", True)],
)
def test_an_answers_fields_come_in_the_order_asked(standin, choice, version, format, is_as_written):
    standin.version, standin.models[standin.model].format = version, format

    text, _ = narrate(choice, asking(schema=UNSORTED))

    assert text == '{"then": 1, "after": [{"z": 2, "y": ""}]}'
    assert (standin.chats[0]["format"] == UNSORTED) == is_as_written


def test_a_newer_ollama_says_how_long_an_overlong_prompt_is(standin, choice):
    standin.version = "0.35.1"

    with pytest.raises(Overflow) as overflow:
        narrate(choice, asking("灯" * 2000))

    assert overflow.value.prompt_tokens == standin.prompt_tokens(standin.chats[0]["messages"])
    assert overflow.value.context == choice.context


def test_a_model_is_loaded_only_at_the_context_it_was_loaded_with(standin, choice):
    def loaded(choice):
        return asyncio.run(engine_for(choice).is_loaded())

    standin.models[standin.model].context = 3000
    assert not loaded(choice)
    narrate(choice)

    assert loaded(choice)
    assert not loaded(replace(choice, context=2048))
    standin.stop()
    assert not loaded(choice)


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-CLOUD", " big: cloud ", "a:cloud:local"])
def test_a_cloud_name_is_refused_before_any_request(standin, choice, name):
    choice = replace(choice, model=name)

    for attempt in (
        lambda: narrate(choice),
        lambda: asyncio.run(engines.check(choice)),
        lambda: asyncio.run(embedder_for(choice).embed(["secret"])),
        lambda: drain(engines.pull(standin.url, name)),
    ):
        with pytest.raises(EngineError, match="runs in Ollama's cloud"):
            attempt()
    assert not standin.requests


def test_a_local_model_may_have_cloud_in_its_name(standin, choice):
    standin.models["word-cloud"] = Model()

    assert narrate(replace(choice, model="word-cloud"))[0]


@pytest.mark.parametrize("api", [Kind.OLLAMA, Kind.OPENAI])
def test_a_remote_model_under_an_innocent_name_gets_no_story_text(standin, choice, api):
    standin.models["cosy:latest"] = Model(remote=True)

    with pytest.raises(EngineError, match="runs in Ollama's cloud"):
        narrate(replace(choice, kind=api, model="Cosy"))

    assert not standin.chats
    assert len(asyncio.run(engines.installed_models(api, standin.url))) == 2


@pytest.mark.parametrize("version", ["0.17.7", "0.24.0", "0.33.0-rc2"])
def test_a_model_that_turns_remote_during_play_is_not_run(standin, choice, version):
    standin.version = version
    narrate(choice)
    standin.models[standin.model].remote = True

    with pytest.raises(EngineError):
        narrate(choice)
    with pytest.raises(EngineError, match="runs in Ollama's cloud"):
        narrate(choice)


def test_chat_and_embedding_models_do_not_swap_jobs(standin, choice):
    with pytest.raises(EngineError, match="is a chat model"):
        asyncio.run(embedder_for(choice).embed(["a"]))
    with pytest.raises(EngineError, match="cannot narrate"):
        narrate(replace(choice, model=standin.embedder))

    assert not {"/api/embed", "/api/chat"} & {request.path for request in standin.requests}


def test_pulling_shows_progress_and_installs_the_model(standin, choice):
    steps = drain(engines.pull(standin.url, "new:3b"))

    assert sorted({step.done for step in steps}) == [0, 400, 1000]
    assert steps[-1] == engines.Progress("Ready", 1000, 1000)
    assert asyncio.run(engines.check(replace(choice, model="new:3b"))).name == "new:3b"


def test_a_failed_pull_says_why(standin):
    standin.pull_error = "no space left on device"

    with pytest.raises(EngineError, match="could not download “new”: no space left"):
        drain(engines.pull(standin.url, "new"))


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (' "0.0.0.0:8080" ', "http://127.0.0.1:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("::", "http://[::1]:11434"),
        ("[fd00::5]:80", "http://[fd00::5]:80"),
        ("den.local", "http://den.local:11434"),
        ("den.local:99999", "http://den.local:11434"),
        ("http://den.local", "http://den.local:80"),
        ("https://den.local/ollama/", "https://den.local:443/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)

    assert engines.default_ollama_url() == url
