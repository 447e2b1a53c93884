"""The link to a picture server, and what its failures mean to the player."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from django.utils.translation import gettext as _

from stories.letters import printable
from storyteller.engines import failures, policy
from storyteller.engines.link import MAX_ANSWER, Body, Link, Upload
from storyteller.engines.painters.protocol import Setup
from storyteller.engines.protocol import EngineError

WITHDRAW_SECONDS = 3.0
QUOTED = 300  # Characters of a server's own words.


class Refusal(EngineError):
    def __init__(self, message: str, status: int, answer: Any) -> None:
        super().__init__(message)
        self.status, self.answer = status, answer


class PainterLink(Link):
    @classmethod
    def to(cls, setup: Setup) -> PainterLink:
        return cls(setup.url, setup.ca_file, setup.api_key)

    @property
    def name(self) -> str:
        return _("the picture server at %(address)s") % {
            "address": policy.parse_url(self.url).netloc.decode()
        }

    async def fetch(
        self, path: str, body: Body | Upload | None = None, seconds: float = 0
    ) -> bytes:
        try:
            return await super().fetch(path, body, seconds)
        except failures.TooSlow:
            raise self.too_slow() from None
        except failures.Garbled:
            raise self.too_large() from None
        except failures.Interrupted as error:
            raise EngineError(
                _(
                    "The answer from %(server)s was cut off. Check that it is still running: it "
                    "may have run out of memory."
                )
                % {"server": self.name}
            ) from error

    def parse(self, data: bytes) -> Any:
        with self.understanding():
            answer = json.loads(data)
        if isinstance(answer, dict) and answer.get("error"):
            raise self._rejection(200, data, None)
        return answer

    @contextmanager
    def understanding(self) -> Iterator[None]:
        try:
            with failures.understanding(self.name):
                yield
        except failures.Garbled as error:
            raise EngineError(
                _(
                    "The answer from %(server)s made no sense. Check its address and its kind in "
                    "Settings."
                )
                % {"server": self.name}
            ) from error

    def failed(self, said: str) -> str:
        said = " ".join(printable(said).split())[:QUOTED].rstrip(".")
        return _(
            "There was a failure in %(server)s: %(said)s. Try again, or check it in Settings."
        ) % {"server": self.name, "said": said}

    def too_slow(self) -> EngineError:
        return EngineError(
            _(
                "Storyteller stopped waiting for %(server)s. Restart it, or in Settings choose a "
                "smaller size, fewer steps or a longer wait."
            )
            % {"server": self.name}
        )

    def silent(self) -> EngineError:
        return EngineError(
            _("No answer came from %(server)s. Check its address, and that it is switched on.")
            % {"server": self.name}
        )

    def too_large(self) -> EngineError:
        return EngineError(
            _("The answer from %(server)s is over %(size)s MB. Choose a smaller size in Settings.")
            % {"server": self.name, "size": MAX_ANSWER >> 20}
        )

    def _key(self) -> list[tuple[bytes, bytes]]:
        if ":" in self.api_key:  # AUTOMATIC1111's --api-auth is a name and a password.
            return [(b"Authorization", b"Basic " + base64.b64encode(self.api_key.encode()))]
        return super()._key()

    def _rejection(self, status: int, data: bytes, body: Body | Upload | None) -> EngineError:
        answer: Any = data.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            answer = json.loads(answer)
        if status == 404 and not (isinstance(answer, dict) and body and _is_specific(answer)):
            message = _(
                "Something other than %(server)s answered. Check its address and its kind in "
                "Settings. AUTOMATIC1111 and Forge must be started with --api."
            ) % {"server": self.name}
        elif 300 <= status < 400 or status in (401, 403, 429, 503):
            message = str(failures.explain(self.name, "", status, _gist(answer)))
        else:
            message = self.failed(_gist(answer) or f"error {status}")
        return Refusal(message, status, answer)


@asynccontextmanager
async def withdrawing(withdraw: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """A server goes on painting after we hang up, so whatever ends the wait must tell it too."""
    try:
        yield
    except asyncio.CancelledError, EngineError:
        with suppress(EngineError, TimeoutError):
            async with asyncio.timeout(WITHDRAW_SECONDS):
                await withdraw()
        raise


def _is_specific(answer: dict[str, Any]) -> bool:
    """AUTOMATIC1111 says 404 for an unknown sampler, as well as for an unknown path."""
    return _gist(answer).lower().rstrip(".") != "not found"


def _gist(answer: Any) -> str:
    """The most telling part of an error, wherever this server puts it."""
    if isinstance(answer, dict):
        keys = ("detail", "errors", "message", "msg", "error")
        answer = next((answer[key] for key in keys if answer.get(key)), "")
        return _gist(answer) if isinstance(answer, dict) else _last_line(str(answer))
    return "" if "<html" in str(answer).lower() else _last_line(str(answer))


def _last_line(text: str) -> str:
    """Where a traceback or a log names the cause."""
    if "Traceback" in text:
        return text.strip().rpartition("\n")[2]
    return text
