import pytest

from storyteller.engines import Choice, Kind, embedder_for, engine_for
from tests.real_models import built_in, real_llama_cpp, real_ollama  # noqa: F401
from tests.standin import StandIn


@pytest.fixture(autouse=True)
def _fresh_engines():
    """Ports get reused, and an engine remembers what it has learnt of a server."""
    engine_for.cache_clear()
    embedder_for.cache_clear()


@pytest.fixture(params=[Kind.OLLAMA, Kind.OPENAI])
def kind(request):
    return request.param


@pytest.fixture
def standin(kind):
    with StandIn(ollama_api=kind == Kind.OLLAMA) as server:
        yield server


@pytest.fixture
def choice(kind, standin):
    return Choice(kind, standin.model, standin.url)
