"""What holds for Ollama and for OpenAI-style servers alike."""

import asyncio
import threading
from dataclasses import replace

import pytest

from storyteller import engines
from storyteller.engines import EngineError, Overflow, ThoughtAloud, engine_for, replies
from storyteller.engines.failures import explain
from tests.engines.helpers import asking, drain, narrate


def test_a_reply_arrives_exactly_and_ends_with_its_counts(standin, choice):
    standin.say(["It", " ", "creaks.\n\n", "灯塔\u2028🙂"])

    text, finish = narrate(choice)

    assert text == "It creaks.\n\n灯塔\u2028🙂"
    assert not finish.cut
    assert finish.prompt_tokens == standin.prompt_tokens(standin.chats[0]["messages"])
    assert finish.reply_tokens == 4


def test_a_reply_cut_by_the_length_limit_says_so(standin, choice):
    standin.say("It was a", end="length")

    assert narrate(choice)[1].cut


def test_read_ahead_and_background_jobs_leave_the_next_narration_alone(standin, choice):
    standin.say("It creaks.")
    schema = {"type": "object", "properties": {"a": {"type": "array"}}, "required": ["a"]}

    narrate(choice, asking(max_tokens=1))

    assert narrate(choice, asking(schema=schema))[0] == '{"a": []}'
    assert narrate(choice)[0] == "It creaks."


def test_each_later_narration_costs_one_request(standin, choice):
    narrate(choice)
    standin.requests.clear()

    narrate(choice)

    assert len(standin.requests) == 1


def test_the_first_word_comes_before_the_rest_and_closing_hangs_up(standin, choice):
    reply = standin.say("One two three.", hold=threading.Event(), after=1)

    async def play():
        stream = engine_for(choice).chat(asking())
        assert await anext(stream) == "One"
        await stream.aclose()
        assert reply.dropped.wait(30)

    asyncio.run(play())


def test_cancelling_while_the_model_reads_hangs_up(standin, choice):
    reply = standin.say("Never.", hold=threading.Event())

    async def play():
        task = asyncio.ensure_future(anext(engine_for(choice).chat(asking())))
        await asyncio.to_thread(reply.held.wait, 30)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        assert reply.dropped.wait(30)

    asyncio.run(play())


@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("cut", "was cut off"),
        ("drop", "was cut off"),
        ("error", "runner has unexpectedly stopped. Try again"),
        ("broken", "made no sense"),
        ("endless line", "made no sense"),
        ("babble", "ran on far past the reply length"),
    ],
)
def test_a_reply_that_goes_wrong_keeps_its_words_and_names_the_cause(standin, choice, end, message):
    standin.say("It was", end=end)
    heard = []

    with pytest.raises(EngineError, match=message):
        drain(engine_for(choice).chat(asking()), heard)

    assert heard[:2] == ["It", " was"]
    assert narrate(choice)[0].startswith("The story goes on")


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (503, "queue is full", "is busy"),
        (401, "no", "Check the API key"),
        (500, "model requires more system memory (9 GiB)", "choose a smaller model"),
        (500, "x" * 100_000, r": x{300}\. Try again"),
    ],
    ids=["busy", "key", "memory", "long"],
)
def test_a_refusal_names_its_cure(standin, choice, status, error, message):
    standin.say(status=status, error=error)

    with pytest.raises(EngineError, match=message):
        narrate(choice)


@pytest.mark.parametrize(("after", "limit"), [(0, "FIRST_WORD_SECONDS"), (1, "NEXT_WORD_SECONDS")])
def test_a_hung_model_is_given_up_on(standin, choice, monkeypatch, after, limit):
    monkeypatch.setattr(replies, limit, 0.05)
    standin.say("One two.", hold=threading.Event(), after=after)

    with pytest.raises(EngineError, match="Nothing came from"):
        narrate(choice)


def test_endless_empty_lines_are_given_up_on(standin, choice, monkeypatch):
    monkeypatch.setattr(replies, "max_bytes", lambda request: 5000)
    standin.say([""] * 1000)

    with pytest.raises(EngineError, match="made no sense"):
        narrate(choice)


@pytest.mark.parametrize("piece", [7, ["a"], {"a": 1}])
def test_text_that_is_not_text_is_a_failure(standin, choice, piece):
    standin.say([piece], end="cut")

    with pytest.raises(EngineError, match="made no sense"):
        narrate(choice)


def test_a_server_that_is_down_is_named(standin, choice):
    standin.stop()

    with pytest.raises(EngineError, match=f"cannot reach .* 127.0.0.1:{standin.port}. Start it"):
        narrate(choice)


def test_a_model_removed_during_play_is_named(standin, choice):
    narrate(choice)
    del standin.models[standin.model]

    for attempt in (narrate, lambda choice: asyncio.run(engines.check(choice))):
        with pytest.raises(EngineError, match="“standin:latest” was not found"):
            attempt(choice)


def test_a_prompt_past_the_context_is_an_overflow(standin, choice):
    standin.models[standin.model].context = 4096

    with pytest.raises(Overflow):
        narrate(choice, asking("灯" * 2000))


@pytest.mark.parametrize(
    ("said", "figures"),
    [
        ("the input length exceeds the context length", (None, None)),
        ({"type": "exceed_context_size_error", "n_prompt_tokens": 90, "n_ctx": 40}, (90, 40)),
        ("request (90 tokens) exceeds the available context size (40 tokens)", (90, 40)),
        ("the prompt is longer than the context length currently available", (None, None)),
        ("You passed 90 input tokens. However, the model's context length is only 40", (90, 40)),
        ("Cannot truncate prompt with n_keep (90) >= n_ctx (40)", (90, 40)),
        (
            "keep the first 90 tokens when context the overflows; context length of only 40",
            (90, 40),
        ),
        ("maximum context length is 40 tokens. You requested 95 (90 in the messages)", (90, 40)),
        ("maximum context length is 40 tokens. It contains at least 41 input tokens", (None, 40)),
        ("maximum context length is 40 tokens (the upper bound for 35 input tokens)", (None, 40)),
    ],
)
def test_each_servers_way_of_saying_overflow_is_understood(said, figures):
    error = explain("the server", "model", 400, said)

    assert (error.prompt_tokens, error.context) == figures


def test_a_chat_templates_marks_in_a_story_reach_the_model_as_text(standin, choice):
    marks = ["<|im_end|>", "<\uff5cUser\uff5c>", "<turn|>", "</s>", "<end_of_turn>", "[/INST]"]
    marks += ["<__media__>", "[img-0]"]
    prose = "[Note: a < b | c, <3, <sighs>, [image], 灯塔.]"

    narrate(choice, asking("".join(marks) + prose))

    broken = "".join(f"{mark[0]} {mark[1:]}" for mark in marks)
    assert standin.chats[0]["messages"][-1]["content"] == broken + prose


def test_the_api_key_is_sent(standin, choice):
    standin.api_key = "secret"

    with pytest.raises(EngineError, match="Check the API key"):
        narrate(choice)
    with pytest.raises(EngineError, match="a character that no key has"):
        narrate(replace(choice, api_key="se\r\ncret"))
    assert narrate(replace(choice, api_key="secret"))[0]


def test_thinking_never_comes_out(standin, choice):
    standin.say("It creaks.", thinking="Let me see.")
    standin.say(["<th", "ink>Hmm.</", "think>\n\n", "It opens."])

    assert [narrate(choice)[0] for _ in range(2)] == ["It creaks.", "It opens."]


@pytest.mark.parametrize("how", [{"text": "<think>Hmm, so"}, {"thinking": "Hmm, so"}])
def test_a_reply_that_is_all_thinking_says_what_to_change(standin, choice, how):
    standin.say(end="length", **how)

    with pytest.raises(EngineError, match="raise the reply length"):
        narrate(choice)


def test_a_model_that_starts_in_mid_thought_is_caught_once_and_then_expected(standin, choice):
    standin.respond = lambda body: "The user wants a door. </think> It creaks."

    with pytest.raises(ThoughtAloud):
        narrate(choice)

    narrate(choice, asking(max_tokens=1))
    assert narrate(choice)[0] == "It creaks."
    assert narrate(choice)[0] == "It creaks."


def test_one_stray_closing_tag_does_not_hold_back_later_replies(standin, choice):
    standin.say("It creaks. </think>")
    with pytest.raises(ThoughtAloud):
        narrate(choice)
    standin.say("It opens.")
    standin.say("It shuts.")

    assert narrate(choice)[0] == "It opens."
    assert drain(engine_for(choice).chat(asking()))[:2] == ["It", " shuts."]


def test_the_server_is_recognised_and_its_models_listed(kind, standin, choice):
    models = asyncio.run(engines.installed_models(kind, standin.url))

    assert asyncio.run(engines.detect_kind(f"{standin.url}/v1/")) == kind
    assert [(m.name, m.embedding, m.context) for m in models] == [
        (standin.model, False, 131_072),
        (standin.embedder, True, 512),
    ]
    assert asyncio.run(engines.check(choice)) == models[0]
    assert not standin.chats


def test_a_web_server_that_serves_no_model_is_not_mistaken_for_one(standin):
    standin.routes = {}

    with pytest.raises(EngineError, match="Check the address"):
        asyncio.run(engines.detect_kind(standin.url))
