"""Daphne, with a start, a stop and a limit on what it will read."""

from storyteller.slimming import postponing

# First, because it installs Twisted's reactor. WAMP comes with its sockets, and takes 7 MB.
with postponing("autobahn.twisted.wamp"):
    from daphne import server as daphne

# isort: split
import asyncio
import gc
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import IO, Any

from autobahn.exception import Disconnected
from daphne import http_protocol
from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.urls import get_resolver
from django.utils.translation import gettext as _
from twisted.internet.defer import Deferred

from storyteller import background, engines, full_disk, guard
from storyteller.asgi import application
from storyteller.household import lan
from storyteller.narration import lifetime
from storyteller.upkeep.schedule import back_up_daily

log = logging.getLogger(__name__)


class CannotListen(OSError):
    pass


class LimitedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    """Daphne reads a whole body before Django sees any of it, so the limit has to be here."""

    content: IO[bytes]
    spooled: IO[bytes] | None = None

    def __init__(self, channel: Any, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse each form in memory, only for Django to parse it again.
        super().__init__(channel, *args, **kwargs, parsePOSTFormSubmission=False)
        self.received = 0
        self.limit: int | None = None
        self.refusal: list[dict[str, Any]] = []
        # Otherwise a small write waits up to 40 ms for the last one to be acknowledged.
        channel.transport.setTcpNoDelay(True)

    def handleContentChunk(self, data: bytes) -> None:
        if self.limit is None:
            self.limit = guard.body_limit(self.channel._path.decode("latin-1"))
        self.received += len(data)
        # The rest is read and dropped, as a browser that is cut off never shows the answer.
        if self.refusal:
            return
        if self.received > self.limit:
            reason = _("That is too much to send at once. The limit here is %(size)s.")
            self.refusal = guard.refusal(413, reason % {"size": filesizeformat(self.limit)})
            return
        try:
            super().handleContentChunk(data)
            self.content.flush()  # A large body goes to a scratch file.
        except OSError:
            with suppress(OSError):
                self.content.close()
            self.content = BytesIO()
            self.refusal = guard.refusal(full_disk.STATUS, full_disk.explanation())

    def process(self) -> None:
        if not self.refusal:
            if self.received > settings.FILE_UPLOAD_MAX_MEMORY_SIZE:
                # Twisted has it on disk, from where Daphne would copy all of it into a queue.
                self.spooled, self.content = self.content, BytesIO()
                self.spooled.seek(0)
            super().process()
        for message in self.refusal:
            self.handle_reply(message)


class Server(daphne.Server):  # type: ignore[misc]
    def __init__(self, port: int, announce: Callable[[str], None], on_lan: bool) -> None:
        super().__init__(
            self.answer,
            endpoints=[f"tcp:port={port}:interface={'0.0.0.0' if on_lan else '127.0.0.1'}"],
            websocket_max_message_size=settings.SOCKET_MESSAGE_LIMIT,
            websocket_max_frame_size=settings.SOCKET_MESSAGE_LIMIT,
            websocket_timeout=-1,
            server_name="Storyteller",
            ready_callable=self.begin,
        )
        self.announce = announce
        self.on_lan = on_lan
        self.show_warning = warnings.showwarning
        self.failure: BaseException | None = None

    def begin(self) -> None:
        warnings.showwarning = self.show_warning  # Daphne has just sent them nowhere.
        self.starting = daphne.twisted_loop.create_task(self.start())

    async def start(self) -> None:
        try:
            await lifetime.start()
            background.start(back_up_daily(settings.HOME))
            _host, port = self.listening_addresses[0]
            lan.port = port if self.on_lan else None  # No request is answered before this.
            self.announce(f"http://127.0.0.1:{port}/")
        except Exception as error:
            self.failure = error
            self.stop()

    def create_application(self, protocol: Any, scope: Any) -> Any:
        spooled = getattr(protocol, "spooled", None)
        return super().create_application(protocol, scope | {"spooled": spooled})

    async def answer(self, scope: Any, receive: Any, send: Any) -> None:
        await asyncio.shield(self.starting)
        await application(scope, receive, send)

    async def handle_reply(self, protocol: Any, message: Any) -> None:
        with suppress(Disconnected):  # A socket closes a moment before its consumer hears of it.
            await super().handle_reply(protocol, message)
        # Otherwise a large download is copied whole into the socket's buffer, and then again.
        channel = message.get("more_body") and protocol.channel
        while getattr(channel, "_waitingForTransport", False) and protocol.channel:  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    def listen_error(self, failure: Any) -> None:
        self.failure = CannotListen(*failure.value.socketError.args)
        self.stop()

    def kill_all_applications(self) -> Deferred[None]:
        return Deferred.fromFuture(daphne.twisted_loop.create_task(self.finish()))

    async def finish(self) -> None:
        tasks = [each.get("application_instance") for each in self.connections.values()]
        running = [task for task in [self.starting, *tasks] if task]
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        for step in (lifetime.stop, engines.shut_down):
            try:
                await step()
            except Exception:
                log.exception("Could not stop cleanly")


def serve(port: int, announce: Callable[[str], None], *, on_lan: bool) -> None:
    """Serve until Ctrl-C or SIGTERM. `announce` is given the address on this machine."""
    http_protocol.WebRequest = LimitedRequest
    tempfile.gettempdir()  # Chosen by a trial write, so it can't be once the disk is full.
    # Import every view now, so that a broken install fails here and not on a page.
    get_resolver().url_patterns  # noqa: B018
    # All that is loaded by now stays for good, so no collection need pause a turn to visit it.
    gc.freeze()
    # Each request leaves cycles. Cleared in small lots, they pause a turn for a few milliseconds.
    gc.set_threshold(5000)
    # Each query lets go of the GIL, and by default waits 5 ms to get it back from a busy thread.
    sys.setswitchinterval(0.0005)
    server = Server(port, announce, on_lan)
    server.run()
    if server.failure:
        raise server.failure
