"""Playing through Django's client, with narration and background work in this process."""

import re
import time

import pytest

from memory.summaries.questions import ROLLUP_SCHEMA, STRETCH_SCHEMA
from stories.history.change import current
from storyteller import background
from storyteller.narration import attendant, live
from storyteller.play import audience
from storyteller.play.admission import admit
from tests.standin.script import minimal


class Sitting:
    """One open view of a story. Each command returns once all that it set off has ended."""

    def __init__(self, client, story):
        self.client, self.story = client, story
        self.is_held_up = lambda: False
        self._telling = None
        self._view = audience.View(admit(story.pk, story.owner_id, None), self._hear, self._hear)

    async def _hear(self, html=None):
        pass

    def open(self):
        self.close()
        background.soon(audience.join, self._view)
        background.soon(attendant.played, self.story.pk)
        return self

    def close(self):
        background.soon(audience.leave, self._view)

    @property
    def head(self):
        return current(self.story.pk).head.passage

    @property
    def doing(self):
        return attendant.of(self.story.pk).doing

    def get(self, path):
        return self.client.get(f"/stories/{self.story.pk}/{path}").text

    def post(self, path, **fields):
        fields.setdefault("version", current(self.story.pk).head.version)
        return self.client.post(f"/stories/{self.story.pk}/{path}/", fields)

    def do(self, path, **fields):
        response = self.post(path, **fields)
        self.settle()
        return response

    def send(self, text="I go on."):
        response = self.do("send", kind="do", text=text)
        assert response.status_code == 200, response.text

    def settle(self):
        until(lambda: background.wait_for(self._is_quiet()))
        return self

    async def _is_quiet(self):
        telling = live.by_story.get(self.story.pk)
        self._telling = telling or self._telling
        if self._telling and not self._telling.task.done():
            return False
        return self.doing not in ("working", "reading") or self.is_held_up()


@pytest.fixture
def sit(background, narrator, client, monkeypatch):
    """Opens a story. Background work starts at once."""
    monkeypatch.setattr(attendant, "SETTLE_SECONDS", 0)
    sittings = []

    def open_story(story):
        sittings.append(Sitting(client, story))
        return sittings[-1].open()

    yield open_story
    for sitting in sittings:
        sitting.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.002)


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def is_summary(body):
    return body.get("format") in (ROLLUP_SCHEMA, STRETCH_SCHEMA)


def summaries_asked(standin):
    return [body for body in standin.chats if is_summary(body)]


def facts(text):
    """Tests plant facts that look like `f12x`."""
    return list(dict.fromkeys(re.findall(r"\bf\d+x\b", text)))


def parrot(body):
    """A summariser that repeats every fact it sees, and has nothing to say to other questions."""
    if not is_summary(body):
        return minimal(body["format"])
    seen = [f"Gull {fact}." for fact in facts(text_of(body))]
    return {"summary": " ".join(seen), "facts": [" ".join(seen[-30:]), *seen[:1], *seen[-1:]]}


def telling(number, length=600):
    return f"Gull f{number}x flies by. ".ljust(length, "w") + "."
