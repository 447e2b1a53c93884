"""One open view of a story, over real HTTP and a real socket, without a browser."""

import json
import re
import time

import httpx
from django.conf import settings
from django.test import Client
from selectolax.lexbor import LexborHTMLParser as Html
from websockets.sync.client import connect

PATIENCE = 30


def until(condition, patience=PATIENCE, pause=0.02):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(pause)
    return result


class Device:
    def __init__(self, url, story, member=None, *, session=None, patience=PATIENCE):
        self.url, self.story, self.patience = url, story, patience
        self.http = httpx.Client(
            base_url=url + story.get_absolute_url(), trust_env=False, timeout=patience
        )
        signed_in = {}
        if member:
            client = Client()
            client.force_login(member)
            session = client.session.session_key
        if session:
            signed_in = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"}
            self.http.cookies.set(settings.SESSION_COOKIE_NAME, session)
        self.state = {"revision": "-1"}
        self.note(self.http.get("").raise_for_status().text)
        self.http.headers["X-CSRFToken"] = next(
            value for name, value in self.http.cookies.items() if "csrf" in name
        )
        self._signed_in = signed_in
        self.socket = self.listen().__enter__()

    def listen(self):
        return connect(
            f"ws{self.url.removeprefix('http')}{self.story.get_absolute_url()}socket/",
            origin=self.url,
            additional_headers=self._signed_in,
            proxy=None,
            max_queue=None,
            max_size=None,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()
        self.http.close()

    @property
    def can(self):
        return set(self.state["can"].split())

    def post(self, command, **fields):
        response = self.http.post(f"{command}/", data={"version": self.state["version"], **fields})
        self.note(response.text)
        return response

    def do(self, command, **fields):
        response = self.post(command, **fields)
        assert response.status_code == 200, response.text
        return response

    def send(self, text, kind="do"):
        return self.do("send", kind=kind, text=text)

    def play(self, text, kind="do"):
        self.send(text, kind)
        self.landed()

    def type(self, draft):
        self.socket.send(json.dumps({"draft": draft}))
        self.socket.ping().wait(self.patience)
        time.sleep(0.2)  # The pong comes before the draft is handled, and a draft gets no answer.

    def hear(self):
        message = self.socket.recv(self.patience)
        self.note(message)
        return message

    def hear_until(self, text):
        while text not in (message := self.hear()):
            pass
        return message

    def first_word(self):
        """Wait for the first words of the narration under way, which may be all of them."""
        streaming = f'<story-words data-narration="{self.state["narration"]}"><div'
        while "stop" in self.can and not self.hear().startswith(streaming):
            pass

    def landed(self):
        while "stop" in self.can:
            self.hear()

    def rested(self, pause=0.02):
        """Wait until background work and read-ahead have done all that they can."""

        def state():
            doing = self.look("chores/").css_first("[data-doing]").attributes["data-doing"]
            return doing not in ("working", "reading") and doing

        return until(state, self.patience, pause)

    def look(self, path=""):
        return Html(self.http.get(path).raise_for_status().text)

    @property
    def transcript(self):
        """As a reload would show it."""
        return [prose.text().strip() for prose in self.look().css("#passages .prose")]

    @property
    def ending(self):
        return self.look().css_first("#ending").text()

    def passage(self, text):
        return self.story.passages.get(text=text).pk

    def note(self, html):
        if found := re.search(r'data-version="\d+" data-revision=.*?data-can="[^"]*"', html):
            state = dict(re.findall(r'data-(\w+)="([^"]*)"', found[0]))
            if int(state["revision"]) > int(self.state["revision"]):
                self.state = state


def text_of(chat):
    """The whole prompt of a request that the stand-in received."""
    return "\n".join(message["content"] for message in chat["messages"])
