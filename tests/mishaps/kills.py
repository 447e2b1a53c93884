"""A household that is killed over and over, and a ledger of what it has been promised."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress

import httpx
from django.core.management import CommandError
from django.db import connection
from PIL import Image
from websockets import ConnectionClosed

from bundles.exporting import export_story
from bundles.loading import load_story
from stories.erasing import erase
from stories.models import Narration, Story
from stories.pictures import holders
from storyteller import home
from storyteller.upkeep import archive, doctor
from storyteller.upkeep.restore import restore
from tests import prose
from tests.bundles.helpers import bring, full_story
from tests.device import Device, until
from tests.factories import build_story, new_story
from tests.memory.sitting import parrot, telling
from tests.pictures.helpers import saved
from tests.server import STORYTELLER, Server, environment
from tests.standin import Reply

# The real server, which looks whether a backup is due as soon as this file appears.
HURRIED = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "storyteller.settings"
django.setup()
from storyteller.upkeep import automatic, schedule
schedule.FIRST_SECONDS, schedule.EVERY_SECONDS = 0, 0.1
automatic.is_due = lambda home: (home / "due").exists() and not (home / "due").unlink()
from storyteller.cli import main
main()
"""
ACTIVITIES = (
    *("narration", "retry", "background_work", "picture_upload"),
    *("import_by_http", "import_by_command", "daily_backup", "backup_by_command"),
)


class Household:
    def __init__(self, folder, standin, scratch, seed):
        self.folder, self.standin, self.scratch = folder, standin, scratch
        self.dice, self.replies, self.moves = random.Random(seed), prose.replies(), prose.moves()
        self.server = Server(folder, command=(sys.executable, "-c", HURRIED))
        self.counts = defaultdict(Counter)
        self.reach = dict.fromkeys(ACTIVITIES, 0.05)  # Seconds within which the kill comes.
        self.promised, self.offered = [], {"The lamp is lit."}
        self.pictures, self.imports, self.backups = 0, False, 0
        standin.answer = parrot
        self.story, self.busy = new_story("The lamp is lit."), None
        self.files = {}
        for story in (full_story(), build_story(400, prose=prose.replies(), title="Long")):
            path = scratch / f"{story.pk}.zip"
            path.write_bytes(export_story(story, "bundle").data)
            self.files[path] = load_story(bring(path.read_bytes()).target.pk)
        self._clear_away()

    def __enter__(self):
        self.server.start()
        self.device = Device(self.server.url, self.story)
        self._play()
        return self

    def __exit__(self, *exception):
        self.device.__exit__()
        self.server.kill()

    def kill_during(self, name):
        """The moment is a seeded share of a reach that follows how long the activity takes."""
        self.victim, self.begun, failures = self.server.process, threading.Event(), []
        share, work, finished = self.dice.random(), getattr(self, name)(), []
        connection.close()  # So that the next process has to recover the database by itself.

        def do():
            try:
                with suppress(httpx.TransportError, ConnectionClosed, ChildProcessError):
                    work()
                    finished.append(time.monotonic())
            except BaseException as error:
                failures.append(error)
            self.begun.set()

        worker = threading.Thread(target=do)
        worker.start()
        assert self.begun.wait(60)
        began = time.monotonic()
        worker.join(share * self.reach[name])
        self.victim.send_signal(signal.SIGSTOP)
        was_writing = _is_being_written(self.folder)
        self.victim.kill()
        self.victim.wait()
        worker.join()
        if failures:
            raise failures[0]
        self.counts[name].update(kills=1, inside=int(not finished), writing=int(was_writing))
        self.reach[name] = max(finished[0] - began, 0.005) if finished else self.reach[name] * 1.4

    def recover(self):
        if not self.server.running:
            self.device.__exit__()
            self.server.start()
            self.device = Device(self.server.url, self.story)

    # Each activity gets ready, and returns the work that is to be cut short.

    def narration(self):
        move = f"{next(self.moves)} ({len(self.offered)})"
        self.offered.add(move)
        return self._narrating(lambda: self.device.send(move), move)

    def retry(self):
        return self._narrating(lambda: self.device.do("retry"))

    def _narrating(self, ask, *move):
        mark = f"Reply {len(self.offered)}."
        reply = f"{next(self.replies)} {mark}"
        self.offered.add(reply)
        self.standin.respond = lambda body: Reply(reply, drip=0.0002)

        def work():
            self.begun.set()
            ask()
            self.promised.extend(move)
            self.device.landed()
            self.promised.append(reply)

        return work

    def background_work(self):
        story = self.busy = build_story(16, prose=map(telling, range(99)), title="Behind")

        def work():
            with Device(self.server.url, story) as device:
                device.hear_until("story-news")  # The first of many jobs is done.
                self.begun.set()
                device.rested(pause=0.1)

        return work

    def picture_upload(self):
        data = saved(Image.frombytes("RGB", (300, 200), self.dice.randbytes(180_000)))
        path = f"passages/{self.story.passages.get(depth=1).pk}/pictures/"

        def work():
            self.begun.set()
            answer = self.device.http.post(path, files={"file": ("a.png", data)})
            assert answer.status_code == 200 and "error" not in answer.text
            self.pictures += 1

        return work

    def import_by_http(self):
        def work():
            files = [("files", (path.name, path.read_bytes())) for path in self.files]
            self.begun.set()
            answer = self.device.http.post(f"{self.server.url}/import/", files=files)
            assert answer.text.count("New story") == len(self.files)
            self.imports = True

        return work

    def import_by_command(self):
        def work():
            self._command(["import", *self.files], lambda: self._pictures_on_disk() != before)
            self.imports = True

        before = self._pictures_on_disk()
        return work

    def daily_backup(self):
        def work():
            (self.folder / "due").touch()
            until(lambda: self._has_begun_backup(before), pause=0.002)
            self.begun.set()
            until(lambda: self._archives() or not self.server.running, pause=0.002)
            if not self._archives():
                raise ChildProcessError
            self.backups += 1

        before = self.unfinished()
        return work

    def backup_by_command(self):
        def work():
            self._command(["backup"], lambda: self._has_begun_backup(before))
            self.backups += 1

        before = self.unfinished()
        return work

    def _command(self, arguments, has_begun):
        self.victim = subprocess.Popen(
            [*STORYTELLER, *arguments], env=environment(self.folder), stdout=subprocess.PIPE
        )
        until(lambda: has_begun() or self.victim.poll() is not None, 60, pause=0.002)
        self.begun.set()
        with self.victim.stdout as said:
            said.read()
        assert self.victim.wait() in (0, -signal.SIGKILL)
        if self.victim.returncode:
            raise ChildProcessError

    def _has_begun_backup(self, before):
        return self.unfinished() - before or self._archives()

    def _archives(self):
        return list((self.folder / home.BACKUPS).glob("*.zip"))

    def _pictures_on_disk(self):
        return set(self.folder.glob("files/pictures/*.webp"))

    def unfinished(self):
        return set((self.folder / home.BACKUPS).glob(f"{archive.SCRATCH}*"))

    def losses(self):
        """Whatever is not as it was promised."""
        texts = list(self.story.passages.filter(depth__gt=0).values_list("text", flat=True))
        found = [f"Lost: {text}" for text in self.promised if texts.count(text) != 1]
        found += [f"Never said: {text}" for text in texts if text not in self.offered]
        found += ["A picture is lost"] * (self.story.pictures.count() < self.pictures)
        found += ["A narration is stuck"] * Narration.objects.filter(failure="").count()
        arrived = [load_story(story.pk) for story in self._imported()]
        found += ["Half an import" for each in arrived if each not in self.files.values()]
        found += ["An import is lost"] * (self.imports and len(arrived) < len(self.files))
        found += ["A backup is lost"] * (len(self._archives()) < self.backups)
        found += [f"Half a backup: {path}" for path in self._archives() if not self._restores(path)]
        found += ["Scratch piles up"] * (sum(map(_holds_data, self.unfinished())) > 1)
        checks = doctor.CHECKS.values()
        return found + [f"Doctor: {p.what}" for check in checks for p in check(self.folder)]

    def carry_on(self):
        """Play goes on, and background work that was cut short is finished."""
        if self.busy:
            with Device(self.server.url, self.busy) as device:
                until(lambda: self.busy.summaries.count() >= 3)
                assert device.rested() != "failing"
        self._clear_away()
        self._play()

    def _play(self):
        self.begun = threading.Event()
        self.narration()()
        assert self.device.transcript[-1].endswith(self.promised[-1].rpartition(" Reply")[2])

    def _imported(self):
        return Story.objects.exclude(pk__in=[each.pk for each in (self.story, self.busy) if each])

    def _restores(self, path):
        home.create(target := self.scratch / f"restored-{len(self.offered)}-{path.stem}")
        try:
            restore(target, path)
        except CommandError:
            return False
        finally:
            shutil.rmtree(target)
        return True

    def _clear_away(self):
        """So that the last round costs no more than the first."""
        erase(Story.objects.exclude(pk=self.story.pk))
        holders.release(*(path.stem for path in self._pictures_on_disk()))
        for path in self._archives():
            path.unlink()
        self.busy, self.imports, self.backups = None, False, 0


def _holds_data(scratch):
    return any(path.stat().st_size for path in scratch.iterdir())


def _is_being_written(folder):
    with closing(sqlite3.connect(folder / home.DATABASE, timeout=0)) as database:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False
