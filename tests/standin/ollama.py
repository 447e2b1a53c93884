"""Ollama's native API."""

import json
import re
from itertools import pairwise

from tests.standin.script import Model, embedding


class Dialect:
    content_type = "application/x-ndjson"

    def __init__(self, model, prompt_tokens):
        self.model = model
        self.prompt_tokens = prompt_tokens

    def frame(self, value):
        return json.dumps(value, ensure_ascii=False) + "\n"

    def error(self, message):
        return {"error": message}

    def piece(self, text, **more):
        message = {"role": "assistant", "content": text, **more}
        return {"model": self.model, "message": message, "done": False}

    def thought(self, text):
        return self.piece("", thinking=text)

    def closing(self, reply):
        return self.frame(self.whole(reply) | {"message": self.piece("")["message"]})

    def whole(self, reply):
        return self.piece("".join(reply.pieces)) | {
            "done": True,
            "done_reason": reply.end,
            "prompt_eval_count": self.prompt_tokens,
            "prompt_eval_duration": 1_000_000,
            "eval_count": len(reply.pieces),
            "eval_duration": 1_000_000,
        }


def tagged(name):
    name = name.removesuffix(":local")
    return name if ":" in name else f"{name}:latest"


def describe(name, model):
    details = {"format": "" if model.remote else model.format, "family": "llama"}
    remote = {"remote_host": "https://ollama.com:443", "remote_model": "big"}
    about = {"name": name, "model": name, "size": model.size, "details": details}
    return about | (remote if model.remote else {})


def with_model(route):
    def find(server, call):
        name = call.body.get("model", "")
        model = server.find(name)
        if model is None:
            return call.send({"error": f"model '{name}' not found"}, 404)
        if model.remote and server.cloud_disabled:
            return call.send(
                {"error": "ollama cloud is disabled: remote model is unavailable"}, 403
            )
        route(server, call, tagged(name), model)

    return find


def tags(server, call):
    call.send({"models": [describe(tagged(name), model) for name, model in server.models.items()]})


def ps(server, call):
    loaded = server.loaded.items()
    call.send({"models": [{"name": n, "model": n, "context_length": c} for n, c in loaded]})


@with_model
def show(server, call, name, model):
    facts = {"general.architecture": "llama", "llama.context_length": model.context}
    capabilities = ["embedding" if model.embedding else "completion"]
    capabilities += ["vision"] * bool(model.picture_tokens)
    call.send(describe(name, model) | {"capabilities": capabilities, "model_info": facts})


@with_model
def chat(server, call, name, model):
    body, options = call.body, call.body.get("options", {})
    if model.embedding:
        return call.send({"error": f'"{name}" does not support chat'}, 400)
    context = server.loaded[name] = min(options.get("num_ctx", 4096), model.context)
    if not body.get("messages"):
        return call.send(Dialect(name, 0).piece("") | {"done": True, "done_reason": "load"})
    tokens = server.prompt_tokens(body["messages"], model)
    if tokens is None:
        return call.send({"error": "this model is missing data required for image input"}, 500)
    schema, too_long = body.get("format"), "the input length exceeds the context length"
    if int(server.version.split(".")[1]) >= 30 and model.format == "gguf":
        # It hands on to llama.cpp's server, through a Go map if the model has its own template.
        schema = json.loads(json.dumps(schema, sort_keys=True))
        if any(one["role"] == other["role"] for one, other in pairwise(body["messages"])):
            return call.send({"error": "the template needs roles that alternate"}, 500)
        too_long = f"request ({tokens} tokens) exceeds the available context size"
        too_long += f" ({context} tokens), try increasing it"
    if tokens > context and body.get("truncate") is False:
        return call.send({"error": too_long}, 400)
    reply = server.next_reply(body, options.get("num_predict"), schema)
    call.play(reply, Dialect(name, min(tokens, context)), body.get("stream", True))


@with_model
def embed(server, call, name, model):
    texts = call.body["input"]
    if isinstance(texts, str):
        texts = [texts] if texts else []
    call.send({"model": name, "embeddings": [embedding(text) for text in texts]})


def pull(server, call):
    name = call.body["model"]
    layer = {"status": "pulling 1a2b3c", "digest": "sha256:1a2b3c", "total": 1000}
    lines = [{"status": "pulling manifest"}, layer, layer | {"completed": 400}]
    if server.pull_error:
        lines.append({"error": server.pull_error})
    else:
        server.models[tagged(name)] = Model(embedding=bool(re.search("embed|minilm", name)))
        lines.append(layer | {"completed": 1000})
        lines += [{"status": s} for s in ("verifying sha256 digest", "writing manifest", "success")]
    call.begin_stream(Dialect.content_type)
    for line in lines:
        call.chunk(json.dumps(line) + "\n")
    call.chunk("")


ROUTES = {
    "/api/version": lambda server, call: call.send({"version": server.version}),
    "/api/status": lambda server, call: call.send({"cloud": {"disabled": server.cloud_disabled}}),
    "/api/tags": tags,
    "/api/ps": ps,
    "/api/show": show,
    "/api/chat": chat,
    "/api/embed": embed,
    "/api/pull": pull,
}
