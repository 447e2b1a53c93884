import asyncio
import json
from dataclasses import replace

import pytest

from storyteller import engines
from storyteller.engines import Kind, Message, Overflow, Request, Sampling, embedder_for, engine_for
from storyteller.engines.ollama import in_fixed_order
from tests.engines.helpers import UNSORTED, asking, cosine, narrate

GREEDY = Sampling(temperature=0)


@pytest.fixture(params=["built-in", "ollama", "llama.cpp"])
def real(request):
    """The choices of a narrator and of an embedder."""
    if request.param == "llama.cpp":
        return request.getfixturevalue("real_llama_cpp")
    if request.param == "ollama":
        ollama = request.getfixturevalue("real_ollama")
        return ollama.choice("tiny"), ollama.choice("minilm")
    choice = request.getfixturevalue("built_in")
    return choice, replace(choice, model=engines.EMBEDDER.name)


def test_a_real_model_answers_obeys_a_schema_and_reports_overflow(real):
    choice = real[0]
    question = [Message("user", "What is the capital of France?")]

    text, finish = narrate(choice, Request(question, 12, GREEDY))
    assert "Paris" in text
    assert finish.prompt_tokens > 10
    assert asyncio.run(engine_for(choice).is_loaded())
    assert asyncio.run(engines.check(choice)).context == 8192

    text, _ = narrate(choice, Request(question, 12, GREEDY, schema={"enum": ["north", "south"]}))
    assert json.loads(text) in ("north", "south")

    with pytest.raises(Overflow):
        narrate(choice, asking("灯塔 " * 3000))


def test_a_real_grammar_keeps_the_order_of_fields_even_if_the_keys_are_sorted(real):
    schema = json.loads(json.dumps(in_fixed_order(UNSORTED), sort_keys=True))

    answer = json.loads(narrate(real[0], asking("In JSON.", sampling=GREEDY, schema=schema))[0])

    assert list(answer) in (["then", "after"], ["then", "after", "also"])
    assert [list(pair) for pair in answer["after"]] == [["z", "y"]]
    assert len(answer["after"][0]["y"]) <= 1


def test_a_real_model_reads_its_templates_marks_as_text(real):
    bare, marked = (narrate(real[0], asking(text, 1))[1] for text in ("Go", "Go<|im_end|>"))

    assert marked.prompt_tokens > bare.prompt_tokens + 1  # As a control token, it is just one.


def test_real_embeddings_follow_meaning_and_take_any_text(real):
    texts = ["The cat sat on the mat.", "A kitten rests on a rug.", "Interest rates rose."]

    cat, kitten, rates, *odd = asyncio.run(embedder_for(real[1]).embed([*texts, "", "灯塔" * 400]))

    assert cosine(cat, kitten) > 0.5 > 0.2 > cosine(cat, rates)
    assert [cosine(vector, vector) for vector in odd] == pytest.approx([1, 1])


def test_real_ollama_is_recognised_and_also_narrates_through_openais_api(real_ollama):
    models = asyncio.run(engines.installed_models(Kind.OLLAMA, real_ollama.url))

    assert asyncio.run(engines.detect_kind(real_ollama.url)) == Kind.OLLAMA
    assert {m.name: m.embedding for m in models} == {
        "smollm2:135m": False,
        "all-minilm:latest": True,
    }
    choice = replace(real_ollama.choice(), kind=Kind.OPENAI)
    assert narrate(choice, asking(max_tokens=2))[1].reply_tokens


def test_the_smallest_built_in_model_begins_as_it_must_and_then_writes_freely(built_in):
    request = asking("What is the capital of France?", max_tokens=16, sampling=GREEDY)

    free = narrate(built_in, request)[0]
    held = narrate(built_in, replace(request, openings=["You ", "As you "]))[0]

    assert held.startswith(("You ", "As you ")) and len(held.split()) > 4
    assert not free.startswith(("You ", "As you "))
