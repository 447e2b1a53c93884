"""OpenAI's API, as llama.cpp's server speaks it."""

import json

from tests.standin.script import embedding


def error(message, **more):
    return {"error": {"message": message, "type": "server_error", **more}}


class Dialect:
    content_type = "text/event-stream"
    error = staticmethod(error)

    def __init__(self, prompt_tokens):
        self.prompt_tokens = prompt_tokens

    def frame(self, value):
        return f"data: {json.dumps(value, ensure_ascii=False)}\n\n"

    def piece(self, text):
        return self._delta({"content": text})

    def thought(self, text):
        return self._delta({"content": None, "reasoning_content": text})

    def closing(self, reply):
        counts = self.whole(reply) | {"choices": []}
        return self.frame(self._delta({}, reply.end)) + self.frame(counts) + "data: [DONE]\n\n"

    def whole(self, reply):
        message = {"role": "assistant", "content": "".join(reply.pieces)}
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": reply.end}],
            "usage": {"prompt_tokens": self.prompt_tokens, "completion_tokens": len(reply.pieces)},
            "timings": {"cache_n": 0, "prompt_n": self.prompt_tokens, "prompt_ms": 1.0},
        }

    def _delta(self, delta, finish=None):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def with_model(route):
    def find(server, call):
        name = call.body.get("model", "")
        if model := server.find(name):
            return route(server, call, model)
        call.send(error(f"The model `{name}` does not exist.", type="not_found_error"), 404)

    return find


def models(server, call):
    listed = [
        {"id": name, "object": "model", "meta": {"n_ctx_train": model.context, "size": model.size}}
        for name, model in server.models.items()
    ]
    call.send({"object": "list", "data": listed})


@with_model
def chat(server, call, model):
    body = call.body
    tokens = server.prompt_tokens(body["messages"], model)
    if tokens is None:
        return call.send(error("image input is not supported"), 500)
    if tokens > model.context:
        message = f"request ({tokens} tokens) exceeds the available context size"
        counts = {"n_prompt_tokens": tokens, "n_ctx": model.context}
        return call.send(error(message, type="exceed_context_size_error", **counts), 400)
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    reply = server.next_reply(body, body.get("max_tokens"), schema)
    call.play(reply, Dialect(tokens), body.get("stream", False))


@with_model
def embeddings(server, call, model):
    texts = call.body["input"]
    texts = [texts] if isinstance(texts, str) else texts
    if (longest := max(map(server.count_tokens, texts))) > model.context:
        return call.send(error(f"input ({longest} tokens) is too large to process"), 500)
    call.send({"data": [{"index": n, "embedding": embedding(t)} for n, t in enumerate(texts)]})


def props(server, call):
    call.send({"modalities": {"vision": bool(server.find(server.model).picture_tokens)}})


ROUTES = {
    "/props": props,
    "/v1/models": models,
    "/v1/chat/completions": chat,
    "/v1/embeddings": embeddings,
}
