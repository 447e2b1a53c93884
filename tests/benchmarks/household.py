"""A full house: 20 signed-in devices play 8 stories at once, on one model that streams."""

import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from difflib import ndiff
from statistics import median, quantiles

from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser as Html
from websockets.exceptions import ConnectionClosed

from storyteller.pages import UNHURRIED
from tests import prose
from tests.benchmarks.stage import Wire, heading, seconds, show, stage, voyage
from tests.device import Device, until
from tests.standin import Reply

DEVICES, STORIES, TURNS = 20, 8, 40
WORDS_A_SECOND = 100
UNDOS_A_TURN = 3


class Listener(Device):
    """Keeps all that it hears, to be checked afterwards so that checking slows nobody."""

    def __init__(self, *arguments):
        self.noting, self.heard, self.changed = threading.Lock(), [], threading.Event()
        super().__init__(*arguments, patience=300)
        self.wire, self.page, self.opened_at = Wire(self), self.look(), int(self.state["revision"])

    def note(self, html):
        with self.noting:
            super().note(html)

    def overhear(self):
        with suppress(ConnectionClosed):
            while True:
                self.heard.append(self.hear())
                if self.heard[-1].startswith(("<story-update", "<story-news")):
                    self.changed.set()

    def refresh(self, over):
        """What the page asks for by itself, a moment after the story last changed."""
        wire = Wire(self)
        wire.headers["Priority"] = UNHURRIED
        while not over.is_set():
            if self.changed.wait(1):
                self.changed.clear()
                while self.changed.wait(0.3):
                    self.changed.clear()
                wire.connection.close()  # The server drops one that has been idle.
                wire.get("direction/")


def run(duration=120):
    with stage() as (server, standin), ExitStack() as stack:
        members = [User.objects.create_user(f"Member {n}") for n in range(DEVICES)]
        tables = []
        for n in range(STORIES):
            host, *guests = members[n::STORIES]
            story = voyage(TURNS, seed=n, owner=host)
            for guest in guests:
                story.shares.create(member=guest, may_play=True)
            tables.append([stack.enter_context(Listener(server.url, story, host))])
            tables[-1][0].rested(pause=0.2)
            tables[-1] += [stack.enter_context(Listener(server.url, story, g)) for g in guests]
        devices = [device for table in tables for device in table]
        for device in devices:
            threading.Thread(target=device.overhear, daemon=True).start()
        idle = _idle_undo(devices)

        told, undos, over, logged = {}, [], threading.Event(), len(server.log)
        standin.respond = _narrator(told)
        with ThreadPoolExecutor(DEVICES + STORIES) as pool:
            work = [pool.submit(device.refresh, over) for device in devices]
            work += [pool.submit(_play, table, over, undos) for table in tables]
            time.sleep(duration)
            over.set()
        errors = [each.exception() for each in work if each.exception()]
        errors += re.findall(r".* (?:ERROR|WARNING) .*", server.log[logged:])
        faults = sum((_faults(device, told) for device in devices), Counter())

    p95 = quantiles(undos, n=20)[-1]
    heading(f"{DEVICES} devices across {STORIES} stories for {duration} s")
    show("Turns narrated", len(told))
    show("Streamed messages checked", f"{faults['checked']:,}")
    show("Errors", len(errors) + faults["missed"], "none")
    show("Words lost, and repeated", f"{faults['-']}, {faults['+']}", "none")
    show("Undo when idle, median", f"{idle * 1000:.1f} ms")
    show(f"Undo in play, median of {len(undos)}", f"{median(undos) * 1000:.1f} ms")
    show("Undo in play, p95", f"{p95 * 1000:.1f} ms, {p95 / idle:.1f}×", "at most 5× idle")
    for error in errors[:5]:
        print(f"  {error!r:.300}")


def _idle_undo(devices):
    for device in devices:
        device.rested()
    wire = devices[0].wire
    wire.connection.close()
    times = []
    for _ in range(5):
        times += [seconds(wire.do, "undo") for _ in range(10)]
        for _ in range(10):
            wire.do("redo")
    devices[0].rested()
    return median(times)


def _narrator(told):
    replies = prose.replies(9)

    def respond(body):
        mark = re.findall(r"\(move \d+ \d+\)", body["messages"][-1]["content"])[-1]
        told[mark] = next(replies)
        return Reply(told[mark], drip=1 / WORDS_A_SECOND)

    return respond


def _play(table, over, undos):
    """The players of one story take turns. Each types, sends, reads, and undoes and redoes."""
    story_id = table[0].story.pk
    chance = random.Random(story_id)
    for turn, move in enumerate(prose.moves(story_id)):
        if over.wait(chance.uniform(0, 1)):
            return
        device, wire = table[turn % len(table)], table[turn % len(table)].wire
        for typed in (move[: len(move) // 2], move):
            device.type(typed)
            time.sleep(chance.uniform(0.4, 1))
        wire.connection.close()
        wire.do("send", kind="do", text=f"{move} (move {story_id} {turn})")
        device.type("")
        until(lambda device=device: "stop" not in device.can, device.patience)
        for command in ["undo", "redo"] * UNDOS_A_TURN:
            time.sleep(chance.uniform(0.1, 0.6))
            taken = seconds(wire.do, command)
            if command == "undo":
                undos.append(taken)


def _faults(device, told):
    """Rebuild the page from what its socket heard, and hold each state to what the model said."""
    faults, revision, streamed = Counter(), device.opened_at, 0
    shown = _passages(device.page)

    def compare(wanted, got):
        if wanted != got:
            faults.update(line[0] for line in ndiff(wanted, got))

    def reply_to(move):
        found = re.search(r"\(move \d+ \d+\)", move)
        return found and _words(told.get(found[0], ""))

    for message in device.heard:
        html = Html(message)
        if update := html.css_first("story-update"):
            revision, was = int(update.attributes["data-revision"]), revision
            faults["missed"] += revision != was + 1
            keep = int(update.attributes.get("data-keep", 0))
            shown = {depth: text for depth, text in shown.items() if depth <= keep}
            shown |= _passages(update)
            streamed = 0
            if not update.attributes["data-narration"]:
                move, reply = shown.get(max(shown) - 1, ""), shown[max(shown)]
                faults["missed"] += bool(reply_to(reply))  # A move that got no reply.
                if wanted := reply_to(move):
                    compare(wanted, _words(reply))
        elif so_far := html.css_first("story-words .prose"):
            got, wanted = _words(so_far.text()), reply_to(shown[max(shown)]) or []
            streamed = max(streamed, len(got))
            compare(wanted[:streamed], got)
            faults["checked"] += 1
    reloaded = _passages(device.look())
    for depth, text in reloaded.items():
        compare(_words(text), _words(shown.get(depth, "")))
    faults["missed"] += max(shown) != max(reloaded)
    return faults


def _passages(html):
    return {
        int(article.attributes["data-depth"]): article.css_first(".prose").text()
        for article in html.css("article")
    }


def _words(text):
    return re.findall(r"[^\W_]+", text)
