"""Django under ASGI, with one change of thread for each request.

Django's own handler starts a thread and opens the database for each request, and crosses to that
thread for each hook of each middleware. All of our middleware and views are synchronous, so here
a request runs whole on a pooled thread, which keeps its connection.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http.response import HttpResponseBase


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
        with body:
            response = await self.respond_in_thread(scope, body)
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
