"""The page's socket breaks in the middle of a reply, as when a phone changes network."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from stories.models import Narration
from tests.browser import Watch
from tests.device import until
from tests.factories import new_story
from tests.play.reader import Reader

OPENING = "The lamp is lit."


class Network(socketserver.ThreadingTCPServer):
    """Stands between the browser and the server, and can be cut."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.is_up, self.ends = port, True, []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, near, address):
        self.ends.append(near)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as far:
            while self.is_up:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(65536)):
                    break
                (far if source is near else near).sendall(data)

    def cut(self):
        self.is_up = False
        while self.ends:
            with suppress(OSError):
                self.ends.pop().shutdown(socket.SHUT_RDWR)


@pytest.fixture
def network(server):
    with Network(server.port) as network:
        yield network
        network.cut()
        network.shutdown()


def test_no_word_is_lost_or_repeated(chromium, network, narrator, standin):
    pace = threading.Semaphore(0)
    standin.say("One two three four five.", pace=pace)
    with Watch(chromium, network.url) as browser:
        browser.allow("WebSocket", "[object Event]", "net::ERR_", "htmx:sendError")
        reader = Reader(browser.new_page()).open(new_story(OPENING))
        telling = reader.page.locator("#telling")
        reader.box.fill("I count.")
        reader.press("Send")
        pace.release()
        expect(telling).to_have_text("One")

        network.cut()
        pace.release(2)
        until(lambda: Narration.objects.get().text == "One two three")
        expect(telling).to_have_text("One")
        network.is_up = True
        expect(telling).to_have_text("One two three", timeout=15_000)
        pace.release()
        expect(telling).to_have_text("One two three four")

        network.cut()
        pace.release()
        until(lambda: not Narration.objects.exists())
        network.is_up = True
        reader.shows(OPENING, "I count.", "One two three four five.")
        expect(telling).to_have_count(0)
        reader.play("I stop.")
