"""From the player's choice to the server that it names."""

from functools import lru_cache

from storyteller.engines import failures, ollama_models, openai, policy
from storyteller.engines.builtin import narrator
from storyteller.engines.guard import require_role
from storyteller.engines.link import Link
from storyteller.engines.ollama import OllamaEmbedder, OllamaEngine
from storyteller.engines.protocol import Choice, Embedder, Engine, Kind, ModelInfo


@lru_cache(maxsize=64)  # An engine remembers what it has learnt of its model.
def engine_for(choice: Choice) -> Engine:
    """Never fails and never waits: a bad choice is reported when it is used."""
    if choice.kind == Kind.BUILT_IN:
        return narrator.BuiltInEngine(choice.model, choice.context)
    if choice.kind == Kind.OLLAMA:
        return OllamaEngine(_link(choice), choice.model, choice.context)
    return openai.OpenAIEngine(_link(choice), choice.model)


@lru_cache(maxsize=64)
def embedder_for(choice: Choice) -> Embedder:
    """The built-in embedder is MiniLM, whatever model the choice names."""
    if choice.kind == Kind.BUILT_IN:
        return narrator.BuiltInEmbedder()
    if choice.kind == Kind.OLLAMA:
        return OllamaEmbedder(_link(choice), choice.model)
    return openai.OpenAIEmbedder(_link(choice), choice.model)


async def detect_kind(url: str, ca_file: str = "", api_key: str = "") -> Kind:
    """Which API the server at this address speaks; or raise EngineError."""
    link = Link(url, ca_file, api_key)
    if await ollama_models.version(link):
        return Kind.OLLAMA
    await openai.installed(link)
    return Kind.OPENAI


async def installed_models(
    kind: Kind, url: str = "", ca_file: str = "", api_key: str = ""
) -> list[ModelInfo]:
    """The server's chat and embedding models, without those that run in a cloud."""
    if kind == Kind.BUILT_IN:
        return narrator.installed()
    link = Link(url, ca_file, api_key)
    if kind == Kind.OLLAMA or await ollama_models.version(link):
        return await ollama_models.installed(link)
    return await openai.installed(link)


async def check(choice: Choice, *, embedding: bool = False) -> ModelInfo:
    """Test that the choice can narrate, or embed; or raise EngineError. Sends no story text."""
    if choice.kind == Kind.BUILT_IN:
        return await narrator.check(choice.model, choice.context, embedding)
    if policy.is_cloud_name(choice.model):
        raise policy.cloud_refusal(choice.model)
    link = _link(choice)
    if choice.kind == Kind.OLLAMA or await ollama_models.version(link):
        model = await ollama_models.describe(link, await ollama_models.find(link, choice.model))
        require_role(model, embedding)
        return model
    for model in await openai.installed(link):
        if model.name == choice.model:
            if embedding:
                await embedder_for(choice).embed(["A test."])
            return model
    raise failures.missing(link.name, choice.model)


def _link(choice: Choice) -> Link:
    default = ollama_models.default_ollama_url() if choice.kind == Kind.OLLAMA else ""
    return Link(choice.url or default, choice.ca_file, choice.api_key)
