"""What every benchmark needs: a server, a stand-in model, a long story and a stopwatch."""

import platform
import re
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import cycle
from statistics import median
from urllib.parse import urlencode, urljoin

import psutil
from django.conf import settings

from memory.lore import cards
from memory.lore.models import Card
from storyteller.household.models import HouseholdNarrator
from tests import prose
from tests.factories import build_story
from tests.server import Server
from tests.standin import StandIn, minimal

SET_UP = {
    "premise": "A whaling ship leaves Nantucket under a captain who hunts one whale.",
    "persona": "Ishmael, a schoolmaster on his first whaling voyage.",
    "authors_note": "Keep the mood uneasy.",
}
LORE = {
    "Ahab": "Captain of the Pequod. He lost a leg to the white whale, and thinks of nothing else.",
    "Starbuck": "The first mate, a careful Quaker from Nantucket who fears the captain's purpose.",
    "Queequeg": "A tattooed harpooneer, the son of an island king, and the player's sworn friend.",
    "Stubb": "The second mate. He jokes through every danger and is never without his pipe.",
    "Pequod": "An old whaler, trimmed with the teeth and bones of the whales that she has taken.",
}
QUESTIONS = (
    "I turn to the man beside me and ask him quietly, what was it that the landlord told us?",
    "I think back over the voyage. When did we last see another ship, and what was her name?",
    "I ask whether anyone remembers the sermon in the chapel. What did the preacher warn us of?",
)


@contextmanager
def stage():
    """The real server, narrated by an instant stand-in that answers in real prose."""
    with instant_model() as standin, Server(settings.HOME) as server:
        choose_standin(standin.url)
        yield server, standin


@contextmanager
def instant_model():
    with StandIn() as standin:
        replies = prose.replies(7)
        standin.respond = lambda body: next(replies)
        standin.answer = _answer
        yield standin


def choose_standin(url):
    choose(
        url=url,
        model=StandIn.model,
        embedding_kind="ollama",
        embedding_url=url,
        embedding_model=StandIn.embedder,
    )


def choose(**narrator):
    HouseholdNarrator.objects.all().delete()
    HouseholdNarrator.objects.create(**narrator)


def voyage(turns, seed=1, **options):
    """A story in real prose, with the set-up and lore that a player would give it."""
    story = build_story(
        turns, prose=prose.replies(seed), inputs=prose.moves(seed), **SET_UP, **options
    )
    cards.add(story, [Card(title=name, keys=[name], text=text) for name, text in LORE.items()])
    return story


def moves(seed):
    """One in six is a question, which calls up far more from memory than an action does."""
    questions = cycle(QUESTIONS)
    for number, move in enumerate(prose.moves(seed), 1):
        yield move if number % 6 else next(questions)


def _answer(body):
    """Background jobs get answers of a real size, in the words of the story that they read."""
    story = max((message["content"] for message in body["messages"][-2:]), key=len)
    sentences = [s for s in re.split(r"(?<=[.!?])\s+", story) if 40 < len(s) < 160] or [story[:90]]
    answer = minimal(body["format"])
    for name, field in body["format"].get("properties", {}).items():
        if field.get("type") == "string" and "enum" not in field:
            answer[name] = " ".join(sentences[:3])
        elif field.get("items", {}).get("type") == "string":
            answer[name] = sentences[-2:]
    return answer


def seconds(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


class Wire:
    """A bare HTTP client, which adds far less to a time than a full one does."""

    def __init__(self, device):
        self.device = device
        self.connection = HTTPConnection(device.url.removeprefix("http://"))
        self.headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in device.http.cookies.items()),
            "X-CSRFToken": device.http.headers["X-CSRFToken"],
            "Content-Type": "application/x-www-form-urlencoded",
        }

    def get(self, path):
        return self._ask("GET", path, None)

    def do(self, command, **fields):
        body = urlencode({"version": self.device.state["version"], **fields})
        self.device.note(self._ask("POST", f"{command}/", body))

    def empty_view(self):
        return median(seconds(self.get, "/health/") for _ in range(200))

    def _ask(self, method, path, body):
        self.connection.request(
            method, urljoin(self.device.story.get_absolute_url(), path), body, self.headers
        )
        response = self.connection.getresponse()
        text = response.read().decode()
        assert response.status == 200, text
        return text


def heading(text):
    print(f"\n{text}", flush=True)


def show(figure, value, target=""):
    print(f"  {figure:<52}{value:<44}{target}".rstrip(), flush=True)


def machine():
    memory = psutil.virtual_memory().total / 2**30
    return f"{psutil.cpu_count()} cores, {memory:.0f} GiB, {platform.machine()} {platform.system()}"
