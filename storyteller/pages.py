"""Django under ASGI, with one change of thread for each request.

Django's own handler starts a thread and opens the database for each request, and crosses to that
thread for each hook of each middleware. All of our middleware and views are synchronous, so here
a request runs whole on a pooled thread, which keeps its connection.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from storyteller import background, full_disk, guard

# The lowest urgency of RFC 9218. It marks what every device asks for by itself after each change.
UNHURRIED = "u=7"


class Later(HttpResponse):
    """Stands in for a response that is slow to come, so that no thread waits for it."""

    def __init__(self, request: HttpRequest, make: Callable[[], Awaitable[HttpResponse]]) -> None:
        super().__init__()
        self.request, self.make = request, make

    async def fill(self) -> None:
        try:
            made = await self.make()
        except Exception as error:
            made = await background.in_thread(response_for_exception, self.request, error)
        self.status_code, self.content = made.status_code, made.content
        del self["Content-Length"]
        for name, value in made.items():
            self[name] = value


def later(request: HttpRequest, make: Callable[[], Awaitable[HttpResponse]]) -> HttpResponse:
    """For a view to return. `make` runs on the loop, and is cancelled if the browser leaves."""
    response = Later(request, make)
    if not hasattr(request, "scope"):  # Django's test client, which doesn't come through Pages.
        background.wait_for(response.fill())
    return response


async def _unless_abandoned(response: Later, receive: Any) -> bool:
    filling, leaving = background.start(response.fill()), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([filling, leaving], return_when=asyncio.FIRST_COMPLETED)
        return filling.done() and not filling.cancelled()
    finally:
        filling.cancel()
        leaving.cancel()


class Pages(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        # Enough that views which wait on a model server hold up no one else.
        self.threads = ThreadPoolExecutor(32, thread_name_prefix="page")
        self.respond_in_thread = sync_to_async(
            self.respond, thread_sensitive=False, executor=self.threads
        )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        except OSError:  # A large body goes to a scratch file.
            for message in guard.refusal(full_disk.STATUS, full_disk.explanation()):
                await send(message)
            return
        with body, scope.get("spooled") or body as body:
            if scope["method"] == "GET" and guard.header(scope, b"priority") == UNHURRIED:
                response = await background.in_turn(self.respond, scope, body)
            else:
                response = await self.respond_in_thread(scope, body)
            if isinstance(response, Later) and not await _unless_abandoned(response, receive):
                return
            try:
                await self.send_response(response, send)
            finally:
                if response.streaming:
                    self.threads.submit(response.close)

    def respond(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=scope)
        request, refusal = self.create_request(scope, body)
        response = self.get_response(request) if request else refusal
        assert response is not None
        if not response.streaming:
            response.close()
        return response
