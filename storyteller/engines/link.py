"""The only way to a model server: HTTP that obeys the endpoint policy.

It stands on httpcore, the layer under httpx, which lets us choose the address to connect to
and knows nothing of proxies or redirects. Each request has a connection of its own, so each
is vetted, and hanging up is how a reply is stopped.
"""

import asyncio
import json
import re
import ssl
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import httpcore
import truststore
from django.utils.translation import gettext as _

from storyteller.engines import failures, policy
from storyteller.engines.protocol import EngineError

CONNECT_SECONDS = 10.0
ANSWER_SECONDS = 30.0  # For a question that runs no model.
MAX_LINE = 1 << 20
MAX_ANSWER = 32 << 20
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")

Body = Mapping[str, Any]


class Unreachable(EngineError):
    """No connection was made, so nothing was sent."""


@dataclass(frozen=True)
class Upload:
    """A body that is not JSON."""

    content_type: str
    content: bytes


@dataclass(frozen=True)
class Link:
    url: str
    ca_file: str = ""
    api_key: str = field(default="", repr=False)
    called: str = ""

    @property
    def name(self) -> str:
        """The server, as messages to the player call it."""
        return self.called or _("the model server at %(server)s") % {
            "server": policy.parse_url(self.url).netloc.decode()
        }

    @property
    def server(self) -> str:
        """The same for every spelling of this machine's address."""
        try:
            url = policy.parse_url(self.url)
        except EngineError:
            return self.url  # The first request will say what is wrong with it.
        here = url.host in ("localhost", "::1", "0.0.0.0", "::")
        return str(url.copy_with(host="127.0.0.1") if here else url)

    async def ask(self, path: str, body: Body | None = None, seconds: float = 0) -> Any:
        """GET, or POST a body, and return the JSON answer."""
        return self.parse(await self.fetch(path, body, seconds))

    async def fetch(
        self, path: str, body: Body | Upload | None = None, seconds: float = 0
    ) -> bytes:
        """As `ask`, for an answer of any kind."""
        seconds = seconds or ANSWER_SECONDS
        try:
            async with asyncio.timeout(seconds), aclosing(self._receive(path, body)) as chunks:
                data = bytearray()
                async for chunk in chunks:
                    data += chunk
                    if len(data) > MAX_ANSWER:
                        raise failures.Garbled(self.name)
        except TimeoutError:
            raise failures.TooSlow(self.name, seconds) from None
        return bytes(data)

    async def lines(self, path: str, body: Body, limit: float) -> AsyncGenerator[bytes]:
        """POST, and yield each line of at most `limit` bytes of answer. The caller keeps time."""
        rest = b""
        async with aclosing(self._receive(path, body)) as chunks:
            async for chunk in chunks:
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if line := line.strip():
                        yield line
                limit -= len(chunk)
                if len(rest) > MAX_LINE or limit < 0:
                    raise failures.Garbled(self.name)
        if rest := rest.strip():
            yield rest

    def parse(self, data: bytes) -> dict[str, Any]:
        """Read a JSON object. Servers report errors in one even after a status of 200."""
        try:
            value: dict[str, Any] = json.loads(data.decode(errors="replace"))
            if _SURROGATE.search(data):  # JSON can spell half a character, which nothing can store.
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            error = value.get("error")
        except ValueError, AttributeError, RecursionError:
            raise failures.Garbled(self.name) from None
        if error:
            raise failures.explain(self.name, "", 200, error)
        return value

    async def _receive(self, path: str, body: Body | Upload | None) -> AsyncGenerator[bytes]:
        root = policy.parse_url(self.url)
        url = httpcore.URL(
            scheme=root.raw_scheme,
            host=root.raw_host,
            port=root.port,
            target=root.raw_path.rstrip(b"/") + path.encode(),
        )
        sent = body if isinstance(body, Upload) else _as_json(body)
        content_type = sent.content_type.encode()
        headers = [(b"Host", root.netloc), (b"Content-Type", content_type), *self._key()]
        tls = await asyncio.to_thread(tls_context, self.ca_file) if root.scheme == "https" else None
        try:
            async with (
                httpcore.AsyncHTTPConnection(url.origin, tls, network_backend=_Vetted()) as line,
                line.stream(
                    "POST" if body else "GET",
                    url,
                    headers=headers,
                    content=sent.content or None,
                    extensions={"timeout": {"connect": CONNECT_SECONDS}},
                ) as response,
                aclosing(response.aiter_stream()) as chunks,  # type: ignore[type-var]
            ):
                if response.status == 200:
                    async for chunk in chunks:
                        yield chunk
                    return
                data = b""
                async for chunk in chunks:
                    if len(data := data + chunk) > MAX_LINE:
                        break
                raise self._rejection(response.status, data, body)
        except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
            raise self._unreachable(error) from error
        except (httpcore.NetworkError, httpcore.ProtocolError, OSError) as error:
            raise failures.Interrupted(self.name) from error

    def _key(self) -> list[tuple[bytes, bytes]]:
        key = self.api_key.strip()
        if not (key.isascii() and key.isprintable()):
            raise EngineError(_("The API key has a character that no key has. Fix it in Settings."))
        return [(b"Authorization", f"Bearer {key}".encode())] if key else []

    def _rejection(self, status: int, data: bytes, body: Body | Upload | None) -> EngineError:
        error, model = data.decode(errors="replace"), ""
        with suppress(ValueError, AttributeError, RecursionError):
            answer = json.loads(error)
            error = answer.get("error", answer)
            # Only a model server says "not found" in JSON.
            if isinstance(body, Mapping):
                model = body.get("model", "").removesuffix(":local")
        return failures.explain(self.name, model, status, error)

    def _unreachable(self, error: Exception) -> EngineError:
        cause = error.args[0] if error.args else None
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unreachable(
                _(
                    "The certificate of %(server)s is not trusted (%(cause)s). If your household "
                    "issued it, give the CA file in Settings, and use the name that is on it."
                )
                % {"server": self.name, "cause": cause.verify_message}
            )
        if isinstance(cause, ssl.SSLError):
            return Unreachable(
                _(
                    "A secure connection to %(server)s failed. Check in Settings whether its "
                    "address should start with http://."
                )
                % {"server": self.name}
            )
        return Unreachable(
            _("Storyteller cannot reach %(server)s. Start it, or check its address in Settings.")
            % {"server": self.name}
        )


def _as_json(body: Body | None) -> Upload:
    text = json.dumps(body, ensure_ascii=False) if body else ""
    # A lone surrogate, which a browser can send, is not valid UTF-8.
    return Upload("application/json", text.encode(errors="replace"))


def tls_context(ca_file: str = "") -> ssl.SSLContext:
    """Trust the CA file if there is one, and otherwise the system's CAs."""
    try:
        path = Path(ca_file).expanduser() if ca_file else None
        return _tls_context(path, path.stat().st_mtime_ns if path else 0)
    except OSError, ValueError, RuntimeError:
        raise EngineError(
            _("The CA file %(ca_file)s cannot be read as a PEM certificate. Check it in Settings.")
            % {"ca_file": ca_file}
        ) from None


@lru_cache(maxsize=8)
def _tls_context(ca_file: Path | None, version: int) -> ssl.SSLContext:
    if ca_file is None:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(ca_file)
    return context


class _Vetted(httpcore.AsyncNetworkBackend):
    """Connects to the very address that was vetted, so a name cannot change in between."""

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        *others, last = await policy.allowed_addresses(host)
        network = cast(httpcore.AsyncNetworkBackend, httpcore.AnyIOBackend())
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await network.connect_tcp(str(address), port, CONNECT_SECONDS / 4)
        return await network.connect_tcp(str(last), port, timeout)
