"""What the rest of Storyteller knows about a picture server."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from storyteller.options import PainterKind

MOST_REFERENCES = 4


@dataclass(frozen=True)
class Setup:
    """One picture server, and how it is to paint. What is empty is left to the server."""

    kind: PainterKind
    url: str
    ca_file: str = ""
    api_key: str = field(default="", repr=False)
    model: str = ""
    workflow: str = ""  # ComfyUI's, as JSON.
    folder: str = ""  # Where the FLUX worker leaves its pictures.
    negative: str = ""
    steps: int | None = None
    guidance: float | None = None
    sampler: str = ""
    seconds: float = 600  # For one picture.


@dataclass(frozen=True)
class Order:
    prompt: str
    width: int
    height: int
    seed: int
    references: Sequence[bytes] = ()  # JPEG files, the most important first.


@dataclass(frozen=True)
class Findings:
    """What a server that is ready to paint said of itself."""

    program: str
    models: Sequence[str]
    references: int  # How many it takes with one picture.
    can_stop: bool = True  # Otherwise it finishes a picture, whoever is still waiting for it.


class Painter(Protocol):
    async def check(self) -> Findings:
        """Test that it could paint; or raise EngineError. Sends no story text."""

    async def paint(self, order: Order, found: Findings) -> bytes:
        """What the server calls a picture, still to be decoded; or raise EngineError.

        Cancelling the task stops this painting where the server can, and never another's.
        """
