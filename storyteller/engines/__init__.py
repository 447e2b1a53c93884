"""Model servers: Ollama, the built-in narrator, and those that speak OpenAI's API."""

from storyteller.engines.builtin.catalog import EMBEDDER, SIZES, recommended_size
from storyteller.engines.builtin.installing import install, is_installed
from storyteller.engines.builtin.runtime import runtime_problem, shut_down
from storyteller.engines.ollama_models import (
    SUGGESTED_EMBEDDER,
    SUGGESTED_MODELS,
    default_ollama_url,
    pull,
)
from storyteller.engines.policy import Reach, reach
from storyteller.engines.protocol import (
    Choice,
    Embedder,
    Engine,
    EngineError,
    Finish,
    Kind,
    Message,
    ModelInfo,
    Offer,
    Overflow,
    Progress,
    Request,
    Sampling,
    ThoughtAloud,
)
from storyteller.engines.servers import (
    check,
    detect_kind,
    embedder_for,
    engine_for,
    installed_models,
)

__all__ = [
    "EMBEDDER",
    "SIZES",
    "SUGGESTED_EMBEDDER",
    "SUGGESTED_MODELS",
    "Choice",
    "Embedder",
    "Engine",
    "EngineError",
    "Finish",
    "Kind",
    "Message",
    "ModelInfo",
    "Offer",
    "Overflow",
    "Progress",
    "Reach",
    "Request",
    "Sampling",
    "ThoughtAloud",
    "check",
    "default_ollama_url",
    "detect_kind",
    "embedder_for",
    "engine_for",
    "install",
    "installed_models",
    "is_installed",
    "pull",
    "reach",
    "recommended_size",
    "runtime_problem",
    "shut_down",
]
