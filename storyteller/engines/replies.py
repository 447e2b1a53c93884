"""What holds for every server's reply: no thinking, a proper end, and bounds on time and size."""

import asyncio
import base64
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from django.utils.translation import gettext as _

from storyteller.engines import failures
from storyteller.engines.link import MAX_LINE, Link
from storyteller.engines.protocol import EngineError, Finish, Request
from storyteller.engines.thinking import ProseFilter

# A slow CPU loads the model and reads a long prompt in silence, and the player can always stop it.
FIRST_WORD_SECONDS = 30 * 60.0
NEXT_WORD_SECONDS = 2 * 60.0
# Tokens that the repeat penalty looks back over. The usual 64 never reach the last reply.
REPEAT_RANGE = 320
# The first character of a chat template's mark for a turn, or of a server's mark for a picture.
_CONTROL = re.compile(
    r"<(?=[|\uff5c]|\w{1,30}\|>|(?:/?s|[be]os|(?:start|end)_of_[a-z]{1,9}|__media__)>)"
    r"|\[(?=(?:/?INST|/?SYSTEM_PROMPT|img(?:-\d{1,9})?)\])"
)


@dataclass(frozen=True)
class Thought:
    """Thinking that the server sent apart from the prose."""

    text: str


Pieces = AsyncGenerator[str | Thought | Finish]


def max_tokens(request: Request) -> int:
    """To a server, 0 means no limit."""
    return max(1, request.max_tokens)


def max_bytes(request: Request) -> int:
    """More than any honest stream needs, framing included."""
    return 2 * MAX_LINE + 4096 * max_tokens(request)


def as_text(text: str) -> str:
    """Servers obey these marks even inside a message, and imported cards often have them."""
    return _CONTROL.sub(r"\g<0> ", text)


def encoded(request: Request, picture: str) -> str:
    return base64.b64encode(request.jpegs[picture]).decode()


class Relay:
    """Passes on one model's replies, and remembers whether they begin in mid-thought."""

    def __init__(self) -> None:
        self._thinks_first = False

    async def __call__(
        self, link: Link, request: Request, pieces: Pieces
    ) -> AsyncGenerator[str | Finish]:
        prose = ProseFilter(expected=self._thinks_first and request.schema is None)
        room = 2000 + 16 * max_tokens(request)  # In characters; a token averages four.
        seconds = FIRST_WORD_SECONDS
        try:
            async with aclosing(pieces):
                while not isinstance(piece := await _next(link, pieces, seconds), Finish):
                    seconds = NEXT_WORD_SECONDS
                    room -= len(piece if isinstance(piece, str) else piece.text)
                    if room < 0:
                        raise EngineError(
                            _(
                                "The model ran on far past the reply length, so it was stopped. "
                                "Try again, or choose another model in Settings."
                            )
                        )
                    if isinstance(piece, Thought):
                        prose.thought_apart()
                    elif text := prose.feed(piece):
                        yield text
        finally:
            self._thinks_first |= prose.closed_unopened
        if not piece.cut and request.schema is None:
            self._thinks_first = prose.closed_unopened
        if text := prose.finish(piece.cut):
            yield text
        if prose.thought and not prose.spoke and request.max_tokens > 1:
            raise EngineError(
                _(
                    "The model spent its whole reply thinking. In Settings, raise the reply "
                    "length, or choose a model that does not think first."
                )
            )
        yield piece


async def _next(link: Link, pieces: Pieces, seconds: float) -> str | Thought | Finish:
    try:
        async with asyncio.timeout(seconds):
            return await anext(pieces)
    except TimeoutError:
        raise failures.TooSlow(link.name, seconds) from None
    except StopAsyncIteration:
        raise failures.Interrupted(link.name) from None


def text_of(value: object) -> str:
    """A text field of a streamed line, which may be absent or null."""
    if not isinstance(value, str | None):
        raise TypeError(value)
    return value or ""
