import asyncio
from dataclasses import replace

import pytest

from storyteller.engines import EngineError, embedder_for
from tests.engines.helpers import cosine
from tests.standin import embedding


@pytest.fixture
def embedder(standin, choice):
    return embedder_for(replace(choice, model=standin.embedder))


def test_every_text_gets_its_own_vector_in_order(embedder):
    texts = [f"door number {n}" for n in range(70)]

    vectors = asyncio.run(embedder.embed(texts))

    assert vectors == [pytest.approx(embedding(text)) for text in texts]


def test_blank_and_overlong_texts_get_unit_vectors_too(embedder):
    vectors = asyncio.run(embedder.embed(["", "lantern " * 50_000, "lantern"]))

    assert [cosine(v, v) for v in vectors] == pytest.approx([1, 1, 1])
    assert cosine(vectors[1], vectors[2]) > 0.99


def test_nothing_to_embed_gives_nothing(embedder):
    assert asyncio.run(embedder.embed([])) == []


@pytest.mark.parametrize("vectors", [[], [[0, 0]], [["a"]], [[float("nan")]], [[1], [1]], [None]])
def test_vectors_that_cannot_be_right_are_refused(standin, embedder, vectors):
    data = [{"index": 0, "embedding": vector} for vector in vectors]
    for path in ("/api/embed", "/v1/embeddings"):
        standin.routes[path] = lambda _, call: call.send({"embeddings": vectors, "data": data})

    with pytest.raises(EngineError, match="made no sense"):
        asyncio.run(embedder.embed(["a"]))


def test_each_model_names_its_own_vector_space(choice, embedder):
    assert embedder.name != embedder_for(replace(choice, model="other-embed")).name
