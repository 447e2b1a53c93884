"""Narration and embeddings through OpenAI's API, as llama.cpp, LM Studio and vLLM speak it."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from storyteller.engines import failures, policy, replies, vectors
from storyteller.engines.failures import count
from storyteller.engines.guard import Guard
from storyteller.engines.link import Link
from storyteller.engines.protocol import Finish, Message, ModelInfo, Request

# The API does not say what a model is for, so its name has to.
_EMBEDDING_NAME = re.compile(r"embed|minilm|mpnet|(?<![a-z0-9])(bge|gte|e5)-", re.IGNORECASE)


class OpenAIEngine:
    def __init__(self, link: Link, model: str) -> None:
        self.server = link.server
        self._link = link
        self._guard = Guard(link, model, embedding=False, native=False)
        self._relay = replies.Relay()

    async def is_loaded(self) -> bool:
        return True  # The API cannot say, and most such servers load their model as they start.

    async def sees(self) -> bool | None:
        async with self._guard.name() as model:
            if self._guard.sees is not None:  # It is Ollama.
                return self._guard.sees
            try:
                # Only llama.cpp says. One that serves several models loads this one first.
                path = f"/props?model={quote(model, safe='')}"
                props = await self._link.ask(path, seconds=replies.NEXT_WORD_SECONDS)
            except (failures.Garbled, failures.Rejected) as error:
                if isinstance(error, failures.Rejected) and error.status == 503:
                    raise  # It is still loading.
                return None
        modalities = props.get("modalities")
        return modalities.get("vision") is True if isinstance(modalities, dict) else None

    def chat(self, request: Request) -> AsyncGenerator[str | Finish]:
        return self._relay(self._link, request, self._pieces(request))

    async def _pieces(self, request: Request) -> replies.Pieces:
        async with self._guard.name() as model, aclosing(chat(self._link, model, request)) as reply:
            async for piece in reply:
                yield piece


class OpenAIEmbedder:
    def __init__(self, link: Link, model: str) -> None:
        # llama.cpp answers to any name, so the name alone does not tell two models apart.
        self.name = f"{link.server}/{model}"
        self._link = link
        self._guard = Guard(link, model, embedding=True, native=False)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        async with self._guard.name() as model:
            return await embed(self._link, model, texts)


async def installed(link: Link) -> list[ModelInfo]:
    answer = await link.ask("/v1/models")
    with failures.understanding(link.name):
        return [_describe(one) for one in answer["data"] if not policy.is_cloud_name(one["id"])]


async def chat(link: Link, model: str, request: Request, **extras: str) -> replies.Pieces:
    name = link.name
    reason = None
    figures: dict[str, Any] = {}
    body = _body(model, request) | extras
    stream = link.lines("/v1/chat/completions", body, replies.max_bytes(request))
    async with aclosing(stream) as lines:
        async for line in lines:
            field, _, data = line.partition(b":")
            if field in (b"", b"event", b"id", b"retry"):
                continue
            if field == b"error":  # Older llama.cpp
                raise failures.explain(name, model, 200, data.decode(errors="replace"))
            if field != b"data":
                link.parse(line)  # LM Studio sends some errors as plain JSON.
                raise failures.Garbled(name)
            if data.strip() == b"[DONE]":
                break
            event = link.parse(data)
            with failures.understanding(name):
                figures |= (event.get("usage") or {}) | (event.get("timings") or {})
                figures |= figures.pop("prompt_tokens_details", None) or {}
                choice = (event.get("choices") or [{}])[0]
                reason = choice.get("finish_reason") or reason
                delta = choice.get("delta") or {}
                thought = replies.text_of(delta.get("reasoning_content") or delta.get("reasoning"))
                text = replies.text_of(delta.get("content"))
            if thought:
                yield replies.Thought(thought)
            if text:
                yield text
    if reason and reason not in ("abort", "error"):
        yield _finish(reason == "length", figures)


async def embed(link: Link, model: str, texts: Sequence[str]) -> list[list[float]]:
    async def ask(batch: list[str]) -> Any:
        body = {"model": model, "input": batch}
        answer = await link.ask("/v1/embeddings", body, vectors.EMBED_SECONDS)
        return [item["embedding"] for item in sorted(answer["data"], key=lambda i: i["index"])]

    return await vectors.embed(link, texts, ask)


def _body(model: str, request: Request) -> dict[str, Any]:
    body = asdict(request.sampling) | {
        "model": model,
        "messages": [{"role": m.role, "content": _content(m, request)} for m in request.messages],
        "max_tokens": replies.max_tokens(request),
        "repetition_penalty": request.sampling.repeat_penalty,  # vLLM's name for it.
        "repeat_last_n": replies.REPEAT_RANGE,
        "stream": True,
        "stream_options": {"include_usage": True},
        "chat_template_kwargs": {"enable_thinking": False},
    }
    if request.stop:
        body["stop"] = list(request.stop)
    if request.schema is not None:
        schema = {"name": "answer", "strict": True, "schema": dict(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _content(message: Message, request: Request) -> str | list[dict[str, Any]]:
    if not message.pictures:
        return replies.as_text(message.content)
    parts: list[dict[str, Any]] = []
    for picture, text in message.runs:
        if picture:
            url = f"data:image/jpeg;base64,{replies.encoded(request, picture)}"
            parts.append({"type": "image_url", "image_url": {"url": url}})
        parts.append({"type": "text", "text": replies.as_text(text)})
    return parts


def _finish(cut: bool, figures: dict[str, Any]) -> Finish:
    return Finish(
        cut=cut,
        prompt_tokens=count(figures.get("prompt_tokens")),
        cached_tokens=count(figures.get("cached_tokens", figures.get("cache_n"))),
        reply_tokens=count(figures.get("completion_tokens")),
    )


def _describe(entry: dict[str, Any]) -> ModelInfo:
    meta = entry.get("meta") or {}
    context = entry.get("max_model_len") or meta.get("n_ctx") or meta.get("n_ctx_train")
    return ModelInfo(
        name=entry["id"],
        size=count(meta.get("size")),
        embedding=bool(_EMBEDDING_NAME.search(entry["id"])),
        context=count(context),
    )
