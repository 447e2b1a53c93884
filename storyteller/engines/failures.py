"""What a model server's failures mean to the player."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from storyteller.engines.protocol import EngineError, Overflow

# The wordings of Ollama, llama.cpp, LM Studio and vLLM, for chat and for embeddings.
_OVERFLOW = re.compile(
    r"exceed\w*[ _](the )?(available |maximum |max )?context"
    r"|(longer|larger) than the (max )?context"
    r"|maximum (context|model) length|context (the )?overflows|n_keep.*n_ctx"
    r"|context (size|length) (has been |was )?exceeded|too large to process|context length is only",
    re.IGNORECASE,
)
_PROMPT_TOKENS = re.compile(
    r"(?:n_prompt_tokens\W+|request \(|keep the first |n_keep\W+|request has )(\d+)"
    r"|(\d+) (?:in the messages|input tokens)"
)
_CONTEXT = re.compile(r"(?:n_ctx\W+|context size \(|context length (?:is |of )(?:only )?)(\d+)")
_MEMORY = re.compile(r"more system memory|out of memory|(failed|unable) to allocate", re.IGNORECASE)


class Rejected(EngineError):
    """The server answered, and the answer was no."""

    def __init__(self, message: str, status: int, said: str = "not found") -> None:
        super().__init__(message)
        self.status = status
        self.said = said


class Garbled(EngineError):
    def __init__(self, server: str) -> None:
        super().__init__(
            f"The answer from {server} made no sense. Try again; if it keeps happening, check "
            "in Settings that this is the address of a model server."
        )


class Interrupted(EngineError):
    def __init__(self, server: str) -> None:
        super().__init__(
            f"The reply from {server} was cut off: it stopped, or the model got stuck repeating "
            "itself. Check that it is running, and try again."
        )


class TooSlow(EngineError):
    def __init__(self, server: str, seconds: float) -> None:
        wait = f"{seconds / 60:g} minutes" if seconds >= 120 else f"{seconds:g} seconds"
        super().__init__(
            f"Nothing came from {server} for {wait}. Restart it and try again, or choose a "
            "smaller model or a shorter context in Settings."
        )


def missing(server: str, model: str) -> Rejected:
    return Rejected(
        f"The model “{model}” was not found on {server}. "
        "Download it, or choose another model in Settings.",
        404,
    )


def explain(server: str, model: str, status: int, error: Any) -> EngineError:
    """Turn the `error` of a response, or of a line in its stream, into cause and cure."""
    whole = error if isinstance(error, str) else json.dumps(error)
    if _OVERFLOW.search(whole):
        return Overflow(_number(_PROMPT_TOKENS, whole), _number(_CONTEXT, whole))
    said = str(error.get("message", whole) if isinstance(error, dict) else whole)
    said = " ".join(said.split())[:300].rstrip(".") or f"error {status}"
    if status == 404 and model:
        return missing(server, model)
    if 300 <= status < 400:
        message = (
            f"There is a redirect at {server}, and Storyteller follows none. "
            "In Settings, give the address that it leads to."
        )
    elif status in (401, 403):
        message = f"Access to {server} was refused ({said}). Check the API key in Settings."
    elif status == 404:
        message = f"Something other than {server} answered. Check the address in Settings."
    elif status in (429, 503):
        message = f"For now {server} is busy ({said}). Wait a little, and try again."
    elif _MEMORY.search(said):
        message = (
            f"There is not enough memory for the model on {server} ({said}). Close other "
            "programs, or choose a smaller model or a shorter context in Settings."
        )
    else:
        message = (
            f"There was a failure in {server}: {said}. Try again; if it keeps happening, "
            "restart it or choose another model in Settings."
        )
    return Rejected(message, status, said)


@contextmanager
def understanding(server: str) -> Iterator[None]:
    """Read a server's JSON, which may have any shape at all."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Garbled(server) from error


def count(value: object) -> int | None:
    """A figure that a server reported, if it is one."""
    return value if type(value) is int and value >= 0 else None


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[found.lastindex or 0]) if found else None
