"""Random play, in which no request to any model may hold a fact from another storyline.

STORYTELLER_LEAK_COMMANDS=2000 makes the full run. Add -s to see what it covered.
"""

import json
import os
import random
import threading
from collections import Counter
from functools import partial
from itertools import count

import pytest

from memory.summaries import answers, stretches
from stories.history.line import Line
from stories.models import Passage
from storyteller.narration import attendant
from tests.factories import new_story
from tests.memory.sitting import facts, is_summary, parrot, sit, telling, text_of  # noqa: F401
from tests.standin import Reply, StandIn

COMMANDS = int(os.environ.get("STORYTELLER_LEAK_COMMANDS", 200))
WEIGHTS = {
    "send": 40, "carry_on": 5, "undo": 15, "redo": 8, "retry": 7, "rewrite": 5, "correct": 5,
    "save": 4, "restore": 5, "go": 4, "take": 3, "change_summariser": 2,
}  # fmt: skip


class Leak(AssertionError):
    pass


class Run:
    def __init__(self, seed, narrator, servers):
        self.chance, self.lateness = random.Random(seed), random.Random(seed)
        self.narrator, self.servers = narrator, servers
        self.numbers = count(1)
        self.anchors = {}  # Of each job, by its prompt.
        self.late = None  # A job whose answer is being held back.
        self.tree = {}  # Each passage's parent, and the facts of all its wordings.
        self.summarised, self.start = set(), None
        self.seen = Counter()
        for server in servers:
            server.respond = lambda body: self.words()
            server.answer = partial(self.answer, server)

    def words(self, length=380):
        return telling(next(self.numbers), length)

    def answer(self, server, body):
        reply = Reply([json.dumps(parrot(body))])
        if is_summary(body) and self.lateness.random() < 0.3:
            reply.hold = threading.Event()
            self.late, self.late_server = reply, server
        return reply

    def is_held_up(self):
        late = self.late
        return bool(late and not late.hold.is_set())

    def play(self, sitting, commands):
        self.sitting, self.story = sitting, sitting.story
        sitting.is_held_up = self.is_held_up
        sitting.settle()
        try:
            while self.seen["commands"] < commands:
                (name,) = self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
                was_held_up = self.is_held_up()
                response = getattr(self, name)()
                if response is not None and response.status_code == 200:
                    self.seen.update(["commands", name])
                self.inspect()
                if was_held_up and self.is_held_up() and self.chance.random() < 0.5:
                    self.seen["late jobs"] += 1
                    self.release()
                    sitting.settle()
                    self.inspect()
        finally:
            self.release()

    def release(self):
        if self.late:
            self.late.hold.set()

    # The check, which knows only parents.

    def ancestry(self, pk):
        known = set()
        while pk:
            pk, own = self.tree[pk]
            known |= own
        return known

    def inspect(self):
        new = Passage.objects.filter(story=self.story, pk__gt=max(self.tree, default=0))
        for pk, parent, text in new.values_list("pk", "parent", "text"):
            self.tree[pk] = parent, set(facts(text))
        on_line = self.ancestry(self.sitting.head.pk)
        for server in self.servers:
            while server.requests:
                request = server.requests.pop(0)
                if request.path == "/api/embed":
                    for text in request.body["input"]:
                        self.inspect_embedded(text)
                elif request.path == "/api/chat" and request.body.get("messages"):
                    self.inspect_chat(request.body, on_line)

    def inspect_embedded(self, text):
        """Each text is embedded by itself, so its anchor is the last passage that it draws on."""
        held = set(facts(text))
        drawn_on = [pk for pk, (_, own) in self.tree.items() if own & held]
        self.check("embeddings", text, self.ancestry(max(drawn_on, default=None)))

    def inspect_chat(self, body, on_line):
        text = text_of(body)
        if text in self.anchors:
            self.check("jobs", text, self.ancestry(self.anchors[text]))
        elif body["options"]["num_predict"] == 1:
            self.check("read-aheads", text, on_line)
        else:
            assert "format" not in body, "A job went unnoticed."
            self.check("narrations", text, on_line)
            system, *window = (message["content"] for message in body["messages"])
            only_summarised = set(facts(system)) - set(facts(" ".join(window)))
            self.seen["told by a summary alone"] += bool(only_summarised)
            self.seen["kept from another line's summary"] += bool(self.summarised - on_line)
            self.summarised |= only_summarised
            self.seen["window moves"] += window[1:2] != self.start
            self.start = window[1:2]

    def check(self, kind, text, allowed):
        self.seen[kind] += 1
        if leaked := set(facts(text)) - allowed:
            raise Leak(f"{sorted(leaked)} reached one of the {kind}:\n{text}")

    # The commands.

    def narrate(self, path, **fields):
        # A narration breaks off a job on its own server. One on another server runs on.
        if self.is_held_up() and self.late_server is self.servers[0]:
            held, self.late = self.late, None
            response = self.sitting.post(path, **fields)
            held.hold.set()
            self.sitting.settle()
            return response
        return self.sitting.do(path, **fields)

    def shown(self, within=14):
        head = self.sitting.head
        depth = self.chance.randint(max(head.depth - within, 1), head.depth)
        return Line.to(head).at(depth)

    def send(self):
        kind = self.chance.choice(["do", "say", "story"])
        return self.narrate("send", kind=kind, text=self.words(30))

    def carry_on(self):
        return self.narrate("continue")

    def undo(self):
        return self.sitting.do("undo")

    def redo(self):
        return self.sitting.do("redo")

    def retry(self):
        earlier = {"passage": self.shown().pk} if self.chance.random() < 0.3 else {}
        return self.narrate("retry", **earlier)

    def rewrite(self):
        passage = self.shown(8)
        do = self.narrate if passage.is_input else self.sitting.do
        return do("rewrite", passage=passage.pk, text=self.words(len(passage.text)))

    def correct(self):
        passage = self.shown(40)
        text = self.words(len(passage.text))
        self.tree[passage.pk][1].update(facts(text))
        return self.sitting.do("correct", passage=passage.pk, text=text, everywhere="on")

    def save(self):
        return self.sitting.do("save-points/add", passage=self.sitting.head.pk)

    def restore(self):
        if points := list(self.story.save_points.order_by("pk"))[-5:]:
            return self.sitting.do("save-points/restore", target=self.chance.choice(points).pk)

    def go(self):
        return self.sitting.do("go", target=self.chance.choice(list(self.tree)[-80:] or [0]))

    def take(self):
        return self.sitting.do("take", parent=self.shown(6).parent_id, take=1)

    def change_summariser(self):
        narrator, other = self.narrator, self.servers[1]
        narrator.summary_kind = "" if narrator.summary_kind else "ollama"
        narrator.summary_url, narrator.summary_model = other.url, other.model
        narrator.save()
        self.seen["change_summariser"] += 1


@pytest.fixture
def play(sit, narrator, standin, monkeypatch):  # noqa: F811
    narrator.context, narrator.reply_length = 1200, 64
    narrator.embedding_kind, narrator.embedding_url = "ollama", standin.url
    narrator.embedding_model = standin.embedder
    narrator.save()
    monkeypatch.setattr(stretches, "SIZE", 800)
    monkeypatch.setattr(attendant, "PAUSE_SECONDS", 0)
    # Grounding would drop much of what the summariser repeats, and so might hide a leak.
    monkeypatch.setattr(answers, "grounded", lambda claims, source, share: list(claims))

    with StandIn() as other:
        run = Run(7, narrator, [standin, other])
        next_question = attendant.next_question

        def noting_anchors(*args):
            question, deferred = next_question(*args)
            if question:
                prompt = "\n".join(message.content for message in question.request.messages)
                run.anchors[prompt] = question.job.anchor.pk
            return question, deferred

        monkeypatch.setattr(attendant, "next_question", noting_anchors)

        def play(commands):
            run.play(sit(new_story(run.words())), commands)
            return run.seen

        yield play


def test_no_request_holds_a_fact_from_outside_its_ancestry(play):
    seen = play(COMMANDS)

    print(dict(seen))
    covered = [*WEIGHTS, "narrations", "read-aheads", "jobs", "embeddings", "late jobs"]
    controls = ["told by a summary alone", "kept from another line's summary"]
    assert [name for name in covered + controls if not seen[name]] == []


def test_the_check_fails_if_memory_ignores_the_line(play, monkeypatch):
    monkeypatch.setattr(Line, "holds_sql", lambda line, column: ("1", []))

    with pytest.raises(Leak):
        play(400)
