"""What both the database and the engines name. Every command loads it, and few need an engine."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    OLLAMA = "ollama"
    BUILT_IN = "built-in"
    OPENAI = "openai"  # llama.cpp, LM Studio, vLLM


class PainterKind(StrEnum):
    COMFYUI = "comfyui"
    AUTOMATIC1111 = "automatic1111"  # Forge, stable-diffusion.cpp, KoboldCpp
    FLUX_WORKER = "flux-worker"


class Vision(StrEnum):
    """When the narrator is shown pictures."""

    ASKED = "asked"
    TRUSTED = "trusted"  # Unless its server says that it can't see.
    NEVER = "never"


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.8
    top_p: float = 0.95
    top_k: int = 40
    min_p: float = 0.05
    repeat_penalty: float = 1.1
