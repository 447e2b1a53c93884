"""What a model server's failures mean to the player."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from stories.letters import printable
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
    # vLLM stops counting just past the limit, so its "at least" says nothing of the prompt.
    r"|(?<!at least )(?<!bound for )\b(\d+) (?:in the messages|input tokens)"
)
_CONTEXT = re.compile(r"(?:n_ctx\W+|context size \(|context length (?:is |of )(?:only )?)(\d+)")
_MEMORY = re.compile(r"more system memory|out of memory|(failed|unable) to allocate", re.IGNORECASE)
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Rejected(EngineError):
    """The server answered, and the answer was no."""

    def __init__(self, message: str, status: int, said: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.said = said or _("not found")


class Garbled(EngineError):
    def __init__(self, server: str) -> None:
        super().__init__(
            _(
                "The answer from %(server)s made no sense. Try again; if it keeps happening, "
                "check in Settings that this is the address of a model server."
            )
            % {"server": server}
        )


class Interrupted(EngineError):
    def __init__(self, server: str) -> None:
        super().__init__(
            _(
                "The reply from %(server)s was cut off: it stopped, or the model got stuck "
                "repeating itself. Check that it is running, and try again."
            )
            % {"server": server}
        )


class TooSlow(EngineError):
    def __init__(self, server: str, seconds: float) -> None:
        wait = _("%g minutes") % (seconds / 60) if seconds >= 120 else _("%g seconds") % seconds
        super().__init__(
            _(
                "Nothing came from %(server)s for %(wait)s. Restart it and try again, or choose a "
                "smaller model or a shorter context in Settings."
            )
            % {"server": server, "wait": wait}
        )


def missing(server: str, model: str) -> Rejected:
    return Rejected(
        _(
            "The model “%(model)s” was not found on %(server)s. Download it, or choose "
            "another model in Settings."
        )
        % {"model": model, "server": server},
        404,
    )


def explain(server: str, model: str, status: int, error: Any) -> EngineError:
    """Turn the `error` of a response, or of a line in its stream, into cause and cure."""
    whole = error if isinstance(error, str) else json.dumps(error)
    if _OVERFLOW.search(whole):
        return Overflow(_number(_PROMPT_TOKENS, whole), _number(_CONTEXT, whole))
    said = str(error.get("message", whole) if isinstance(error, dict) else whole)
    said = " ".join(printable(said).split())[:300].rstrip(".") or _("error %d") % status
    if status == 404 and model:
        return missing(server, model)
    if 300 <= status < 400:
        message = _(
            "There is a redirect at %(server)s, and Storyteller follows none. In Settings, "
            "give the address that it leads to."
        ) % {"server": server}
    elif status in (401, 403):
        message = _(
            "Access to %(server)s was refused (%(said)s). Check the API key in Settings."
        ) % {"server": server, "said": said}
    elif status == 404:
        message = _("Something other than %(server)s answered. Check the address in Settings.") % {
            "server": server
        }
    elif status in (429, 503):
        message = _("For now %(server)s is busy (%(said)s). Wait a little, and try again.") % {
            "server": server,
            "said": said,
        }
    elif _MEMORY.search(said):
        message = _(
            "There is not enough memory for the model on %(server)s (%(said)s). Close other "
            "programs, or choose a smaller model or a shorter context in Settings."
        ) % {"server": server, "said": said}
    else:
        message = _(
            "There was a failure in %(server)s: %(said)s. Try again; if it keeps happening, "
            "restart it or choose another model in Settings."
        ) % {"server": server, "said": said}
    return Rejected(message, status, said)


@contextmanager
def understanding(server: str) -> Iterator[None]:
    """Read a server's JSON, which may have any shape at all."""
    try:
        yield
    except _MISSHAPEN as error:
        raise Garbled(server) from error


def count(value: object) -> int | None:
    """A figure that a server reported, if it is one."""
    return value if type(value) is int and 0 <= value < 2**53 else None


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[found.lastindex or 0]) if found else None
