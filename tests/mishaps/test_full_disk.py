"""The real server and commands, with their data folder and scratch files on a disk that fills."""

import random
import re
import resource
import shutil
import sqlite3
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
from django.db import connection
from PIL import Image

from bundles.exporting import FORMATS, export_story
from storyteller import engines, home
from tests.bundles.helpers import full_story
from tests.device import Device
from tests.engines.test_installing import MODEL, hub, install, installed_bytes  # noqa: F401
from tests.household.family import PASSWORD, householder, phone
from tests.mishaps.disks import NO_LIMIT, limited_to, small_disk
from tests.pictures.helpers import plain, saved
from tests.server import Server, run
from tests.test_routes import STORY, WHO_MAY, address, ids_in
from tests.upkeep.helpers import sql

SAYS = "disk has room"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        (disk.path / "tmp").mkdir()
        yield disk


@pytest.fixture
def house(disk, folder, narrator):
    """A copy of the test's household, in which Ada has been signed in since long ago."""
    story, ada = full_story(), householder()
    cookie = phone(ada).session
    cookie["used_on"] = "2020-01-01"
    cookie.save()
    shutil.copytree(folder, copy := disk.path / "home", ignore=shutil.ignore_patterns("*sqlite3*"))
    with closing(sqlite3.connect(copy / home.DATABASE)) as database:
        connection.connection.backup(database)
        database.execute("VACUUM")  # Or it would be as large as earlier tests left it.
    return SimpleNamespace(folder=copy, story=story, old_session=cookie.session_key)


@pytest.fixture
def playing(disk, house, monkeypatch):
    with ExitStack() as stack:
        server = stack.enter_context(Server(house.folder, TMPDIR=str(disk.path / "tmp")))
        browser = stack.enter_context(httpx.Client(base_url=server.url, trust_env=False))
        assert sign_in(browser).status_code == 302
        device = Device(server.url, house.story, session=browser.cookies["storyteller_session"])
        stack.enter_context(device).rested()

        def fill():
            # Otherwise SQLite writes over the old part of its log, and needs no room for a while.
            sql(house.folder, "PRAGMA wal_checkpoint(TRUNCATE)")
            disk.fill(server)

        yield SimpleNamespace(
            server=server, device=device, fill=fill, clear=lambda: disk.clear(server)
        )
        print(server.log)


def sign_in(browser):
    token = browser.get("/sign-in/").cookies["csrftoken"]
    fields = {"name": "Ada", "password": PASSWORD, "csrfmiddlewaretoken": token}
    return browser.post("/sign-in/", data=fields)


def is_refused(answer):
    return answer.status_code in (200, 409, 507) and SAYS in answer.text


def is_well(folder):
    said = run(folder, "doctor")
    return said.returncode == 0 or pytest.fail(said.stdout + said.stderr)


def test_what_needs_room_is_refused_reading_goes_on_and_all_works_afterwards(house, playing):
    device, url = playing.device, playing.server.url
    ids, before = ids_in(house.story) | {"depth": 2, "section": "people"}, device.transcript
    large = saved(Image.frombytes("RGB", (1000, 1000), random.Random(0).randbytes(3_000_000)))
    bundle = export_story(house.story, "bundle").data
    pictures, post = f"passages/{ids['passage_id']}/pictures/", device.http.post
    newcomer = httpx.Client(base_url=url, trust_env=False)
    writes = {
        "picture": lambda: post(pictures, files={"file": ("a.png", plain("blue"))}),
        "large picture": lambda: post(pictures, files={"file": ("a.png", large)}),
        "document": lambda: post("documents/attach/", files={"file": ("a.txt", b"Tides.")}),
        "import": lambda: post(f"{url}/import/", files={"files": ("a.zip", bundle)}),
        "memory": lambda: post("recall/add/", data={"text": "The bell is cracked."}),
        "new story": lambda: post(f"{url}/", data={"title": "Another"}),
        "sign in": lambda: sign_in(newcomer),
        "undo": lambda: device.post("undo"),
        "send": lambda: device.post("send", kind="do", text="I ring the bell."),
    }
    reads = [
        address(route, ids | {"digest": house.story.cover})
        for route in WHO_MAY
        if route.startswith(STORY)
    ]
    reads += ["/", "/scenarios/", "/settings/", "/people/", "/search/?q=lamp"]
    reads += [f"{house.story.get_absolute_url()}export/?format={name}" for name in FORMATS]
    reads = [path for path in reads if "prompt" not in path or "passages" in path]
    device.look(f"{url}/search/?q=lamp")  # Which indexes the newest passages.
    playing.fill()

    answers = {name: write() for name, write in writes.items()}
    assert not {name: a.status_code for name, a in answers.items() if not is_refused(a)}
    returning = {"Cookie": f"storyteller_session={house.old_session}"}
    statuses = {path: newcomer.get(path, headers=returning).status_code for path in reads}
    assert not {path: code for path, code in statuses.items() if code not in (200, 404, 405)}
    assert device.transcript == before
    assert "Traceback" not in playing.server.log

    playing.clear()
    answers = {name: write() for name, write in writes.items()}
    assert not {n: a.status_code for n, a in answers.items() if a.is_error or SAYS in a.text}
    device.landed()
    assert device.transcript[-2] == "I ring the bell."
    assert sql(house.folder, "SELECT count(*) FROM stories_story") == [(3,)]
    assert not list(house.folder.rglob(".storyteller-*")) and is_well(house.folder)
    newcomer.close()


def test_a_reply_that_cannot_be_saved_waits_on_screen_for_room(playing, standin, hold):
    device = playing.device
    standin.count_tokens = len  # So that there is also a new calibration to save.
    reply = standin.say("The bell rings twice.", hold=hold, after=2)
    device.send("I ring the bell.")
    assert reply.held.wait(30)
    playing.fill()

    hold.set()

    assert "The bell rings twice." in device.hear_until(SAYS)
    assert SAYS in device.ending and "The bell rings twice." in device.ending
    playing.clear()
    device.landed()
    assert device.transcript[-2:] == ["I ring the bell.", "The bell rings twice."]
    assert device.rested() != "failing"


def test_each_command_names_the_disk_and_leaves_nothing_half_made(disk, house, tmp_path):
    (bundle := tmp_path / "a.zip").write_bytes(export_story(house.story, "bundle").data)
    serve = ["serve", "--port", "0", "--no-browser"]
    fresh = disk.path / "fresh"
    disk.fill()

    for folder, arguments in (
        (house.folder, ["import", bundle]),
        (house.folder, ["export", house.story.pk, "-o", disk.path / "out.zip"]),
        (house.folder, ["backup"]),
        (house.folder, ["doctor"]),
        (house.folder, serve),
        (fresh, serve),
    ):
        done = run(folder, *arguments, command=disk.command)
        said = done.stdout + done.stderr
        assert done.returncode == 1 and re.search(f"{SAYS}|too full|No space|too large", said), said
        assert "Traceback" not in said and "restore" not in said

    disk.clear()
    assert not [*disk.path.rglob("*.zip"), *disk.path.rglob(".storyteller-*")]
    assert is_well(house.folder)


def test_a_first_run_that_fills_the_disk_part_way_can_be_run_again(tmp_path):
    done = run(tmp_path, "export", 1, command=limited_to(200_000))

    assert SAYS in done.stderr
    assert sql(tmp_path, "SELECT name FROM sqlite_master") == []
    assert run(tmp_path, "export", 1).stderr == "There is no story 1.\n"


def test_a_download_that_fills_the_disk_says_so_and_resumes(hub):  # noqa: F811
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(MODEL) // 2, NO_LIMIT))
    try:
        with pytest.raises(engines.EngineError, match="has free space"):
            install()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (NO_LIMIT, NO_LIMIT))
    assert not engines.is_installed("large")

    install()

    assert installed_bytes() == MODEL and hub.ranges == [None, f"bytes={len(MODEL) // 2}-"]
