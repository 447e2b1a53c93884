"""The built-in narrator and embedder, as engines."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from django.utils.translation import gettext as _

from storyteller.engines import failures, openai, replies
from storyteller.engines.builtin import runtime
from storyteller.engines.builtin.catalog import EMBEDDER, SOURCES
from storyteller.engines.builtin.installing import is_installed
from storyteller.engines.builtin.runtime import Load, Slot
from storyteller.engines.guard import require_role
from storyteller.engines.link import Link, Unreachable
from storyteller.engines.protocol import EngineError, Finish, ModelInfo, Request

ALIAS = "built-in"
WEAK = ("tiny", "small")  # The others are left to begin as they like.


class BuiltInEngine:
    server = "built-in"

    def __init__(self, model: str, context: int) -> None:
        self._model = model
        self._context = context
        self._relay = replies.Relay()

    async def is_loaded(self) -> bool:
        try:
            return runtime.narrator.holds(_load(self._model, self._context))
        except EngineError:
            return False

    async def sees(self) -> bool:
        return _load(self._model, self._context).projector is not None

    async def chat(self, request: Request) -> AsyncGenerator[str | Finish]:
        held = {}
        if request.openings and self._model in WEAK:
            held["grammar"] = f"root ::= ({' | '.join(map(json.dumps, request.openings))}) .*"
        async with (
            _using(runtime.narrator, _load(self._model, self._context)) as link,
            aclosing(
                self._relay(link, request, openai.chat(link, ALIAS, request, **held))
            ) as reply,
        ):
            async for piece in reply:
                yield piece


class BuiltInEmbedder:
    name = "built-in/all-MiniLM-L12-v2"

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        async with _using(runtime.embedder, _load(EMBEDDER.name, 512, embedding=True)) as link:
            return await openai.embed(link, ALIAS, texts)


def installed() -> list[ModelInfo]:
    return [_describe(name) for name in SOURCES if is_installed(name)]


async def check(model: str, context: int, embedding: bool) -> ModelInfo:
    """Really load the model, without disturbing a story that another one is telling."""
    if embedding:
        await BuiltInEmbedder().embed(["A test."])
        return _describe(EMBEDDER.name)
    load = _load(model, context)
    running = runtime.narrator.running
    slot = Slot() if running and running.load != load else runtime.narrator
    try:
        async with _using(slot, load) as link:
            answer = await link.ask("/v1/models")
    finally:
        if slot is not runtime.narrator:
            await asyncio.to_thread(slot.close)
    trained = failures.count(answer["data"][0]["meta"]["n_ctx_train"])
    return ModelInfo(model, load.path.stat().st_size, context=trained)


@asynccontextmanager
async def _using(slot: Slot, load: Load) -> AsyncIterator[Link]:
    link, process = await slot.open(load)
    try:
        yield link
    except (failures.Interrupted, Unreachable, failures.TooSlow) as error:
        ended = await asyncio.to_thread(process.has_ended, 1)
        cause = process.last_words() if ended else _("it no longer answered")
        await asyncio.to_thread(process.stop)
        raise EngineError(
            _(
                "The built-in narrator stopped (%(cause)s). Try again, which restarts it; if this "
                "keeps happening, choose a smaller model or a shorter context in Settings."
            )
            % {"cause": cause}
        ) from error


def _describe(name: str) -> ModelInfo:
    source = SOURCES[name]
    return ModelInfo(name, source.path.stat().st_size, name == EMBEDDER.name, source.context)


def _load(model: str, context: int, embedding: bool = False) -> Load:
    if model not in SOURCES:
        path = _own_file(model)
        # By its whole name, since a folder may hold the projectors of several models.
        projector = Path(model).expanduser().absolute().with_name(f"mmproj-{Path(model).name}")
        return Load(path, context, projector=projector if projector.is_file() else None)
    if not is_installed(model):
        raise EngineError(
            _("The built-in model “%(model)s” is not downloaded. Get it in Settings.")
            % {"model": model}
        )
    require_role(_describe(model), embedding)
    return Load(SOURCES[model].path, min(context, SOURCES[model].context), embedding)


def _own_file(model: str) -> Path:
    try:
        path = Path(model).expanduser().resolve()
        if path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"GGUF":
                    return path
    except OSError, ValueError, RuntimeError:
        pass
    raise EngineError(
        _(
            "“%(model)s” is neither a built-in size nor a GGUF file that can be read. In "
            "Settings, choose a size or give the file's full path."
        )
        % {"model": model}
    )
