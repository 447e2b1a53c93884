"""A model server that goes wrong, in everything that asks it. STORYTELLER_FUZZ sets the rounds."""

import copy
import json
import math
import os
import random
import threading

import pytest

from stories.history.change import current
from storyteller import engines
from storyteller.engines import link, replies, vectors
from storyteller.narration import attendant
from tests.bundles.foreign.test_bad_input import slots
from tests.factories import build_story
from tests.memory.sitting import sit, telling, until  # noqa: F401
from tests.mishaps.markup import MARKUP, UNSTORABLE, filled, harm_in
from tests.standin import Model, Reply, StandIn, minimal, ollama, openai
from tests.standin.wire import Call

# ruff: noqa: F811

ROUNDS = int(os.environ.get("STORYTELLER_FUZZ", "3"))
ENDINGS = {
    "hangs at once": "Nothing came from",
    "hangs midway": "Nothing came from",
    "reset": "was cut off",
    "broken": "made no sense",
    "babble": "ran on far past",
    "endless line": "made no sense",
    "endless thinking": "ran on far past",
    "endless whitespace": "ran on far past",
}
ODD_VALUES = [
    *(None, True, 0, 1, -1, 1.5, 2**40, 10**30, 10**400, math.nan, math.inf, [], {}, [[]], [None]),
    *("", "7", MARKUP + UNSTORABLE, {"message": UNSTORABLE}),
]


@pytest.fixture(params=["ollama", "openai"])
def standin(request):
    engines.engine_for.cache_clear()
    engines.embedder_for.cache_clear()
    with StandIn(ollama_api=request.param == "ollama") as server:
        server.kind = request.param
        yield server


@pytest.fixture
def sitting(sit, narrator, standin, caplog):
    narrator.kind = narrator.embedding_kind = standin.kind
    narrator.embedding_url, narrator.embedding_model = standin.url, standin.embedder
    narrator.save()
    standin.answer = lambda body: minimal(schema_of(body))
    yield lambda turns: sit(build_story(turns, prose=map(telling, range(99)))).settle()
    assert not [caplog.handler.format(each) for each in caplog.get_records("call") if each.exc_info]


def schema_of(body):
    return body.get("format") or body["response_format"]["json_schema"]["schema"]


def going(wrong):
    if wrong.startswith("hangs"):
        return Reply("It was dark", hold=threading.Event(), after=2 * (wrong == "hangs midway"))
    return Reply("It was", end=wrong)


def errands(sitting):
    yield sitting.client.post("/scenarios/draft/", {"idea": "A night train"})
    yield sitting.post("ideas")


def test_each_way_of_going_wrong_ends_says_why_and_loses_nothing(sitting, standin, monkeypatch):
    sitting, good = sitting(2), standin.answer
    for wrong, why in ENDINGS.items():
        with monkeypatch.context() as patch:
            if wrong.startswith("hangs"):
                limit = "NEXT_WORD_SECONDS" if "midway" in wrong else "FIRST_WORD_SECONDS"
                patch.setattr(replies, limit, 0.05)
            standin.answer = lambda body, wrong=wrong: going(wrong)
            reply = going(wrong)
            patch.setattr(standin, "respond", lambda body, reply=reply: reply)

            sitting.send(f"I try {wrong}.")

            assert sitting.head.text == f"I try {wrong}." and why in sitting.get("")
            assert len(current(sitting.story.pk).failed.text) < 6000
            assert wrong in ("reset", "broken", "hangs at once") or reply.dropped.wait(30)
            assert all(why in answer.text for answer in errands(sitting)), wrong
            sitting.do("direction/suggest")
            assert why in sitting.get("chores/")

        standin.answer = good
        sitting.do("retry")
        assert sitting.head.text.startswith("The story goes on") and sitting.doing == "nothing"


def _babble(server, call):
    call.begin_stream("application/json")
    while True:
        call.chunk(" " * 65536)


def _hang(server, call):
    call.rfile.read(1)


@pytest.mark.parametrize("standin", ["ollama"], indirect=True)
def test_an_embedder_that_goes_wrong_holds_up_no_turn(sitting, standin, monkeypatch):
    sitting, good = sitting(2), standin.routes["/api/embed"]
    monkeypatch.setattr(link, "MAX_ANSWER", 2**20)
    for route, seconds, why in (
        (_hang, 0.05, "Nothing came from"),
        (_babble, 60, "made no sense"),
        (lambda server, call: call.send(b'{"embeddings": [[1,'), 60, "made no sense"),
        (lambda server, call: call.connection.shutdown(2), 60, "was cut off"),
    ):
        standin.routes["/api/embed"] = route
        monkeypatch.setattr(vectors, "EMBED_SECONDS", seconds)
        standin.say(telling(7))

        sitting.send()

        assert sitting.head.text == telling(7) and why in sitting.get("chores/")
    standin.routes["/api/embed"] = good
    sitting.send()
    assert sitting.doing == "nothing"


def test_half_a_character_in_a_servers_complaint_is_shown_like_the_rest(sitting, standin):
    sitting = sitting(2)
    for how in ({"end": "error"}, {"status": 500}):
        standin.say("It was", error=f"{UNSTORABLE} \x1b[2J no memory", **how)
        sitting.send()
        assert "no memory" in (page := sitting.get("")) and "\x1b" not in page


def test_a_models_name_is_text_too(client, background, standin):
    standin.models[f"{MARKUP}{UNSTORABLE}"] = Model()
    standin.find = lambda name: Model()

    page = client.post("/settings/connection/", {"source": "server", "url": standin.url}).text

    assert "&lt;pwn" in page and not harm_in(page)


@pytest.mark.parametrize("standin", ["ollama"], indirect=True)
def test_figures_and_vectors_that_cannot_be_right_cost_no_turn(sitting, standin, monkeypatch):
    sitting, whole = sitting(4), ollama.Dialect.whole
    for figure, vector in ((10**400, [10**400]), (2**70, [1e308, 1]), (1, [1.0] * 5000), (0, [1])):
        figures = dict.fromkeys(["prompt_eval_count", "eval_count", "prompt_eval_duration"], figure)
        monkeypatch.setattr(ollama.Dialect, "whole", lambda *a, more=figures: whole(*a) | more)
        monkeypatch.setattr(ollama, "embedding", lambda text, vector=vector: vector)
        standin.say(telling(len(vector)))

        sitting.send(f"I count to {len(str(figure))}.")

        assert sitting.head.text == telling(len(vector))


def test_json_of_any_shape_is_used_or_refused(sitting, standin, monkeypatch):
    dice, send = random.Random(standin.kind), Call.send

    def twisted(value, chance):
        if isinstance(value, bytes) or dice.random() > chance:
            return value
        box = [copy.deepcopy(value)]
        holder, key = dice.choice(list(slots(box))[:40])
        holder[key] = dice.choice(ODD_VALUES)
        return box[0]

    sitting = sitting(6)
    with monkeypatch.context() as patch:
        patch.setattr(Call, "send", lambda call, v, *a: send(call, twisted(v, 0.2), *a))
        for dialect in (ollama.Dialect, openai.Dialect):
            patch.setattr(dialect, "frame", lambda d, v, f=dialect.frame: f(d, twisted(v, 0.25)))
        standin.respond = lambda body: Reply([telling(dice.randrange(99))])
        standin.answer = lambda body: Reply(
            [json.dumps(twisted(filled(schema_of(body), f"Gull {MARKUP}."), 0.7))]
        )
        for number in range(ROUNDS):
            sitting.send(f"I try ({number}).")
            now = current(sitting.story.pk)
            assert not now.running and sitting.story.passages.filter(text=f"I try ({number}).")
            sitting.do("direction/suggest")
            pages = [answer.text for answer in errands(sitting)]
            pages += map(sitting.get, ("", "chores/", "direction/", "summaries/", "world/"))
            pages += [sitting.get(f"passages/{sitting.head.pk}/prompt/")]
            fields = {"source": "server", "url": standin.url}
            pages += [sitting.client.post("/settings/connection/", fields).text]
            assert not harm_in("".join(pages))

    standin.answer = lambda body: minimal(schema_of(body))
    sitting.send()
    assert "Gull" in sitting.head.text and not attendant.of(sitting.story.pk).trouble
