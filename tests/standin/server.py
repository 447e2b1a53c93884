import contextlib
import itertools
import json
import socket
import ssl
import tempfile
import threading
from collections import deque
from http.server import ThreadingHTTPServer

from tests.standin import ollama, openai
from tests.standin.script import Model, Reply, count_tokens, minimal, pieces_of
from tests.standin.wire import Call


class StandIn:
    """Every public attribute can be replaced while the server runs."""

    model = "standin:latest"
    embedder = "standin-embed:latest"

    def __init__(self, *, port=0, tls=False, api_key="", ollama_api=True):
        self.models = {self.model: Model(), self.embedder: Model(embedding=True, context=512)}
        self.loaded = {}  # The context length of each model that has been used.
        self.requests = []
        self.version = "0.24.0"
        self.api_key = api_key
        self.cloud_disabled = False
        self.pull_error = ""
        self.count_tokens = count_tokens
        self.routes = openai.ROUTES | (ollama.ROUTES if ollama_api else {})

        # Each takes the request's body, and returns text or a Reply.
        numbers = itertools.count(1)
        self.respond = lambda body: f"The story goes on, part {next(numbers)}."
        self.read_ahead = lambda body: Reply("The", end="length")
        self.answer = None  # For a request with a schema. It may also return a dict or a list.

        self._script = deque()
        self._http = _Listener(("127.0.0.1", port), Call)
        self._http.standin = self
        self._cleanup = contextlib.ExitStack()
        self.ca_file = self._secure() if tls else ""
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        """Go down, and break every open connection."""
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._http.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._cleanup.close()

    def say(self, text="", **how):
        """Queue the next narration. See Reply for the ways it can go."""
        reply = text if isinstance(text, Reply) else Reply(text, **how)
        self._script.append(reply)
        return reply

    @property
    def chats(self):
        """The body of every chat request, read-ahead and background jobs included."""
        return [r.body for r in self.requests if r.path in ("/api/chat", "/v1/chat/completions")]

    @property
    def narrations(self):
        """The chats that were neither read-ahead nor given a schema."""
        return [
            body
            for body in self.chats
            if not {"format", "response_format"} & body.keys()
            and body.get("max_tokens", body.get("options", {}).get("num_predict")) != 1
        ]

    def serve(self, call, request):
        self.requests.append(request)
        if self.api_key and request.headers.get("authorization") != f"Bearer {self.api_key}":
            call.send(openai.error("Invalid API Key", type="authentication_error"), 401)
        elif route := self.routes.get(request.path) or self.routes.get(request.path.split("?")[0]):
            route(self, call)
        else:
            call.send(b"404 page not found", 404)

    def find(self, name):
        models = {ollama.tagged(known): model for known, model in self.models.items()}
        model = models.get(ollama.tagged(name))
        return None if model and model.remote and name.endswith(":local") else model

    def prompt_tokens(self, messages, model=None):
        """None if the model is shown a picture, and can't see."""
        pieces = [piece for message in messages for piece in pieces_of(message)]
        texts = [piece for piece in pieces if isinstance(piece, str)]
        pictures = len(pieces) - len(texts)
        if pictures and not (model and model.picture_tokens):
            return None
        # A chat template adds a few tokens to each message, and opens the reply.
        framing = 5 * len(messages) + 4
        return (
            sum(map(self.count_tokens, texts))
            + framing
            + (pictures and pictures * model.picture_tokens)
        )

    def next_reply(self, body, max_tokens, schema):
        if max_tokens == 1:
            reply = self.read_ahead(body)
        elif schema is not None:
            reply = self.answer(body) if self.answer else json.dumps(minimal(schema))
            reply = reply if isinstance(reply, str | Reply) else json.dumps(reply)
        else:
            try:
                reply = self._script.popleft()
            except IndexError:
                reply = self.respond(body)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def _secure(self):
        import trustme  # Slow to import, and seldom needed.

        authority = trustme.CA()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self._http.socket = context.wrap_socket(
            self._http.socket, server_side=True, do_handshake_on_connect=False
        )
        path = f"{self._cleanup.enter_context(tempfile.TemporaryDirectory())}/ca.pem"
        authority.cert_pem.write_to_path(path)
        return path


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, *args):
        self.connections = set()
        super().__init__(*args)

    def process_request(self, request, address):
        self.connections.add(request)
        super().process_request(request, address)

    def shutdown_request(self, request):
        self.connections.discard(request)
        super().shutdown_request(request)
