"""One connection to the stand-in: HTTP, and the playing of a scripted reply."""

import contextlib
import json
import os
import select
import socket
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any


@dataclass
class Received:
    method: str
    path: str
    body: Any
    headers: dict[str, str]  # Names in lower case.


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # Clients hang up, and refuse certificates.
            super().handle()

    def log_message(self, *args):
        pass

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.body = json.loads(raw) if raw else None
        except ValueError:
            return self.send({"error": "invalid JSON"}, 400)
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.standin.serve(self, Received(self.command, self.path, self.body, headers))

    do_POST = do_GET

    def send(self, value, status=200, **headers):
        data = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.begin(
            status, {"Content-Type": "application/json", "Content-Length": len(data)} | headers
        )
        self.wfile.write(data)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def begin_stream(self, content_type):
        self.begin(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})

    def chunk(self, text):
        """Send part of a stream. An empty part ends it."""
        data = text.encode(errors="backslashreplace")  # Half a character, as JSON spells it.
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def play(self, reply, dialect, stream):
        try:
            self._hold(reply, 0)
            if reply.status != 200:
                self.send(dialect.error(reply.error), reply.status)
            elif stream:
                self._stream(reply, dialect)
            else:
                self.send(dialect.whole(reply))
        except OSError:
            reply.dropped.set()
            raise

    def _stream(self, reply, dialect):
        self.begin_stream(dialect.content_type)
        if reply.thinking:
            self.chunk(dialect.frame(dialect.thought(reply.thinking)))
        for sent, piece in enumerate(reply.pieces, 1):
            if reply.pace:
                reply.pace.acquire(timeout=60)
            if reply.drip:
                threading.Event().wait(reply.drip)
            self.chunk(dialect.frame(dialect.piece(piece)))
            self._hold(reply, sent)
        match reply.end:
            case "stop" | "length":
                self.chunk(dialect.closing(reply))
            case "error":
                self.chunk(dialect.frame(dialect.error(reply.error)))
            case "broken":
                self.chunk(dialect.frame(dialect.piece("lost")).replace("}", "", 1))
            case "drop" | "reset":
                if reply.end == "reset":
                    linger = struct.pack("ii", 1, 0)
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                    os.close(self.connection.detach())
                self.close_connection = True
                return
        while reply.end == "babble":
            self.chunk(dialect.frame(dialect.piece(" and on" * 50)))
        while reply.end == "endless thinking":
            self.chunk(dialect.frame(dialect.thought("Let me think again. " * 20)))
        while reply.end == "endless whitespace":
            self.chunk(dialect.frame(dialect.piece(" \n" * 200)))
        while reply.end == "endless line":
            self.chunk("x" * 65536)
        self.chunk("")

    def _hold(self, reply, sent):
        if reply.hold is None or sent != min(reply.after, len(reply.pieces)):
            return
        reply.held.set()
        while not reply.hold.wait(0.01):
            # A waiting client sends nothing, so a readable socket is a closed one.
            if select.select([self.connection], [], [], 0)[0]:
                raise ConnectionResetError
