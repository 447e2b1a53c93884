"""What the rest of Storyteller knows about a model server."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from storyteller.options import Kind as Kind
from storyteller.options import Sampling as Sampling


@dataclass(frozen=True)
class Choice:
    """One model on one server. A built-in model is a size's name or a GGUF file's path."""

    kind: Kind
    model: str
    url: str = ""
    context: int = 4096
    ca_file: str = ""
    api_key: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    pictures: tuple[tuple[int, str], ...] = ()  # Where each stands in the content, and its name.

    @property
    def runs(self) -> list[tuple[str, str]]:
        """In order, each picture's name with the text after it. The first may have no picture."""
        starts = [(0, ""), *self.pictures]
        ends = [*(at for at, _name in self.pictures), len(self.content)]
        runs = [(name, self.content[at:end]) for (at, name), end in zip(starts, ends, strict=True)]
        return runs[1:] if self.pictures and not runs[0][1] else runs


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    sampling: Sampling = field(default_factory=Sampling)
    stop: Sequence[str] = ()
    schema: Mapping[str, Any] | None = None
    jpegs: Mapping[str, bytes] = field(default_factory=dict)  # The messages' pictures, by name.
    openings: Sequence[str] = ()  # An engine may hold a weak model to beginning with one of these.


@dataclass(frozen=True)
class Finish:
    """How a reply ended. A figure is None where the server does not report it."""

    cut: bool  # By the length limit.
    prompt_tokens: int | None = None  # The whole prompt, cached tokens included.
    cached_tokens: int | None = None
    reply_tokens: int | None = None


@dataclass(frozen=True)
class ModelInfo:
    """A model that a server holds. A figure is None where the server does not report it."""

    name: str
    size: int | None = None  # In bytes.
    embedding: bool = False  # Otherwise it chats.
    context: int | None = None  # The longest that it can use.
    sees: bool | None = None


@dataclass(frozen=True)
class Offer:
    """A model that the player can download."""

    name: str
    label: StrOrPromise
    download_bytes: int
    note: StrOrPromise


@dataclass(frozen=True)
class Progress:
    """How far a download has come, in bytes. The total is 0 until it is known."""

    status: str
    done: int = 0
    total: int = 0


class EngineError(Exception):
    """A failure, in words for the player that name the cause and the cure."""


class Overflow(EngineError):
    """The prompt does not fit the model's context."""

    def __init__(self, prompt_tokens: int | None = None, context: int | None = None) -> None:
        super().__init__(
            _(
                "The prompt does not fit the model's context. In Settings, set the context length "
                "to what the model server allows."
            )
        )
        self.prompt_tokens = prompt_tokens
        self.context = context


class ThoughtAloud(EngineError):
    """The text yielded so far turned out to be thinking: discard it.

    The engine now expects this of the model, so the same request can be sent again.
    """

    def __init__(self) -> None:
        super().__init__(
            _(
                "The model thought aloud before it narrated. Press Retry, and its thinking will "
                "be left out."
            )
        )


class Engine(Protocol):
    @property
    def server(self) -> str:
        """Names the server. Engines that share one take turns."""

    async def is_loaded(self) -> bool:
        """Whether the model can start reading at once."""

    async def sees(self) -> bool | None:
        """Whether the model takes pictures, or None if its server won't say; or EngineError."""

    def chat(self, request: Request) -> AsyncGenerator[str | Finish]:
        """Yield the reply's text, without thinking, and then one Finish; or raise EngineError.

        Closing the generator, or cancelling its task, drops the connection.
        """


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Names the vector space. Vectors under different names never mix."""

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One unit vector for each text; or raise EngineError."""
