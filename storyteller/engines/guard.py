"""Keeps story text from Ollama's remote models, which can go by any name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from django.utils.translation import gettext as _

from storyteller.engines import ollama_models, policy
from storyteller.engines.link import Link
from storyteller.engines.protocol import EngineError, ModelInfo, Overflow

LOCAL_SUFFIX_SINCE = (0, 18)
LLAMA_SERVER_SINCE = (0, 30)


def require_role(model: ModelInfo, embedding: bool) -> None:
    if model.embedding and not embedding:
        raise EngineError(
            _(
                "“%(model)s” is an embedding model, and cannot narrate. Choose a chat model in "
                "Settings."
            )
            % {"model": model.name}
        )
    if embedding and not model.embedding:
        raise EngineError(
            _(
                "“%(model)s” is a chat model, and embedding with it would make it forget the "
                "story it has read. Choose an embedding model in Settings."
            )
            % {"model": model.name}
        )


class Guard:
    """Vets a model once, and then has Ollama itself refuse it should it ever turn remote.

    It guards OpenAI's API too, since Ollama also answers to that.
    """

    def __init__(self, link: Link, model: str, embedding: bool, native: bool) -> None:
        self.longest_context: int | None = None
        self.sees: bool | None = None
        self.is_on_llama_server = False
        self._native = native
        self._link = link
        self._model = model
        self._embedding = embedding
        self._vetted = False
        self._version: tuple[int, ...] | None = None

    @asynccontextmanager
    async def name(self) -> AsyncIterator[str]:
        """The name to send in one request."""
        try:
            yield await self._safe_name()
        except EngineError as error:
            if not isinstance(error, Overflow):
                self._vetted = False  # The server or the model may have been replaced.
            raise

    async def _safe_name(self) -> str:
        if policy.is_cloud_name(self._model):
            raise policy.cloud_refusal(self._model)
        if not self._vetted:
            self._version = await ollama_models.version(self._link)
            if self._native and not self._version:
                self._version = (0,)  # A proxy may hide the version. Assume the worst.
            if self._version:
                entry = await ollama_models.find(self._link, self._model)
                model = await ollama_models.describe(self._link, entry)
                require_role(model, self._embedding)
                self.longest_context, self.sees = model.context, model.sees
                self.is_on_llama_server = (
                    self._version >= LLAMA_SERVER_SINCE and ollama_models.is_gguf(entry)
                )
            self._vetted = True
        elif self._version and self._version < LOCAL_SUFFIX_SINCE:
            await ollama_models.find(self._link, self._model)
        if self._version and self._version >= LOCAL_SUFFIX_SINCE:
            return f"{self._model.strip().removesuffix(':local')}:local"
        return self._model
