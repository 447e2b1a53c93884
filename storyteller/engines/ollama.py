"""Narration and embeddings through Ollama's native API."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

from storyteller.engines import failures, replies, vectors
from storyteller.engines.failures import count
from storyteller.engines.guard import Guard
from storyteller.engines.link import Link
from storyteller.engines.ollama_models import full_name
from storyteller.engines.protocol import EngineError, Finish, Request

# Unloading forgets the prompt, and the default of five minutes is shorter than a tea break.
KEEP_ALIVE = "1h"


class OllamaEngine:
    def __init__(self, link: Link, model: str, context: int) -> None:
        self.server = link.server
        self._link = link
        self._model = model
        self._context = context
        self._guard = Guard(link, model, embedding=False, native=True)
        self._relay = replies.Relay()

    async def is_loaded(self) -> bool:
        try:
            answer = await self._link.ask("/api/ps")
            # Ollama shortens a context that is past the model's limit, and reloads for any other.
            context = min(self._context, self._guard.longest_context or self._context)
            with failures.understanding(self._link.name):
                return any(
                    full_name(model["name"]) == full_name(self._model)
                    and model.get("context_length", context) == context
                    for model in answer["models"]
                )
        except EngineError:
            return False

    async def sees(self) -> bool | None:
        async with self._guard.name():
            return self._guard.sees

    def chat(self, request: Request) -> AsyncGenerator[str | Finish]:
        return self._relay(self._link, request, self._pieces(request))

    async def _pieces(self, request: Request) -> replies.Pieces:
        link, name = self._link, self._link.name
        async with self._guard.name() as model:
            body = self._body(model, request)
            async with aclosing(link.lines("/api/chat", body, replies.max_bytes(request))) as lines:
                async for data in lines:
                    line = link.parse(data)
                    with failures.understanding(name):
                        message = line.get("message") or {}
                        thought = replies.text_of(message.get("thinking"))
                        text = replies.text_of(message.get("content"))
                    if thought:
                        yield replies.Thought(thought)
                    if text:
                        yield text
                    if line.get("done") is True:
                        yield _finish(line)

    def _body(self, model: str, request: Request) -> dict[str, Any]:
        options = asdict(request.sampling) | {
            "num_ctx": self._context,  # Any change, leaving it out included, reloads the model.
            "repeat_last_n": replies.REPEAT_RANGE,
            "num_predict": replies.max_tokens(request),
        }
        if request.stop:  # Even an empty list would replace the model's own.
            options["stop"] = list(request.stop)
        is_on_llama_server = self._guard.is_on_llama_server
        messages = _whole_messages if is_on_llama_server else _split_messages
        body = {
            "model": model,
            "messages": messages(request),
            "stream": True,
            "think": False,
            # Otherwise Ollama drops part of a long prompt, and says nothing.
            "truncate": False,
            "shift": False,
            "keep_alive": KEEP_ALIVE,
            "options": options,
        }
        if request.schema is not None:
            shape = in_fixed_order if is_on_llama_server else dict
            body["format"] = shape(request.schema)
        return body


class OllamaEmbedder:
    def __init__(self, link: Link, model: str) -> None:
        self.name = f"ollama/{full_name(model)}"
        self._link = link
        self._guard = Guard(link, model, embedding=True, native=True)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return await vectors.embed(self._link, texts, self._ask)

    async def _ask(self, texts: list[str]) -> Any:
        async with self._guard.name() as model:
            body = {"model": model, "input": texts, "keep_alive": KEEP_ALIVE}
            answer = await self._link.ask("/api/embed", body, vectors.EMBED_SECONDS)
        return answer["embeddings"]


def in_fixed_order(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The same schema for llama.cpp, with each object's fields in a list.

    For a model that uses its own chat template, Ollama sorts a schema's keys, and a summary would
    have to give "finally" before "first". To llama.cpp, a field under `anyOf` is optional.
    """
    if "items" in schema:
        return {**schema, "items": in_fixed_order(schema["items"])}
    if not schema.get("properties"):
        return dict(schema)
    fields: list[dict[str, Any]] = []
    for name, shape in schema["properties"].items():
        field = {"properties": {name: in_fixed_order(shape)}}
        is_required = name in schema.get("required", ())
        fields.append(field | {"required": [name]} if is_required else {"anyOf": [field]})
    return {"type": "object", "allOf": fields}


def _whole_messages(request: Request) -> list[dict[str, Any]]:
    """A model's own template may refuse two user messages in a row, so a mark holds each place.

    Ollama puts the picture at its mark. With such a template, it follows the message's text.
    """
    messages = []
    for message in request.messages:
        runs = message.runs
        text = "".join("[img]" * bool(picture) + replies.as_text(run) for picture, run in runs)
        images = [replies.encoded(request, picture) for picture, _run in runs if picture]
        entry: dict[str, Any] = {"role": message.role, "content": text}
        messages.append(entry | ({"images": images} if images else {}))
    return messages


def _split_messages(request: Request) -> list[dict[str, Any]]:
    """Ollama's own runners may put a picture before all of its message, so each begins one."""
    return [
        {"role": message.role, "content": replies.as_text(text)}
        | ({"images": [replies.encoded(request, picture)]} if picture else {})
        for message in request.messages
        for picture, text in message.runs
    ]


def _finish(line: dict[str, Any]) -> Finish:
    return Finish(
        cut=line.get("done_reason") == "length",
        prompt_tokens=count(line.get("prompt_eval_count")),
        cached_tokens=count(line.get("prompt_eval_cached_count")),
        reply_tokens=count(line.get("eval_count")),
    )
