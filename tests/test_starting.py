import signal
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests.server import STORYTELLER, Server, environment, run


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("starting") / "new" / "home") as server:
        yield server


def test_the_first_run_sets_up_a_private_data_folder_and_serves(running):
    assert httpx.get(f"{running.url}/admin/", trust_env=False).status_code == 200
    for path in (running.home, running.home / "secret-key", running.home / "storyteller.sqlite3"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_second_server_on_one_data_folder_is_told_where_the_first_is(running):
    second = run(running.home, "--port", "0", "--no-browser")

    assert second.returncode == 1
    assert f"already running at {running.url}" in second.stderr


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = run(tmp_path, "--port", port, "--no-browser")

    assert refused.returncode == 1
    assert refused.stderr.startswith(f"Can't serve on port {port}: another program is using it")


def test_it_stops_cleanly_and_comes_back_with_the_same_key_even_after_a_crash(tmp_path):
    with Server(tmp_path) as server:
        key, url = (tmp_path / "secret-key").read_text(), server.url
        assert server.stop(signal.SIGINT) == 0
        assert server.start().stop(signal.SIGTERM) == 0
        server.start().kill()
        server.start()

        assert httpx.get(f"{url}/health/", trust_env=False).status_code == 200
    assert (tmp_path / "secret-key").read_text() == key
    assert "Traceback" not in server.log


def test_the_terminal_shows_errors_but_no_access_log(tmp_path):
    with Server(tmp_path) as server:
        httpx.get(f"{server.url}/nowhere/", trust_env=False)
        with closing(sqlite3.connect(tmp_path / "storyteller.sqlite3")) as database:
            database.execute("DROP TABLE django_admin_log")
        broken = httpx.get(f"{server.url}/admin/", trust_env=False)

    assert broken.status_code == 500
    assert "Something went wrong" in broken.text
    assert "django_admin_log" not in broken.text
    assert "no such table: django_admin_log" in server.log
    assert "nowhere" not in server.log


def test_with_no_command_it_serves_and_opens_the_browser(tmp_path):
    with subprocess.Popen(
        [*STORYTELLER, "--port", "0"],
        env=environment(tmp_path, BROWSER="echo opened %s"),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        printed, _hint, opened = (process.stdout.readline() for _ in range(3))
        process.terminate()

    assert opened.split() == ["opened", printed.split()[-1]]


def test_help_lists_only_our_commands_and_creates_nothing(tmp_path):
    shown = run(tmp_path / "home", "--help").stdout

    assert "serve" in shown
    assert "narrator" in shown
    assert "makemigrations" not in shown
    assert not (tmp_path / "home").exists()


def test_djangos_own_commands_still_run(tmp_path):
    assert "no issues" in run(tmp_path, "check").stdout


def test_importing_the_settings_creates_nothing(tmp_path):
    run(
        tmp_path / "home", "-c", "import storyteller.settings", command=[sys.executable]
    ).check_returncode()

    assert not list(tmp_path.iterdir())


def test_an_unusable_data_folder_is_named(tmp_path):
    (tmp_path / "file").touch()

    refused = run(tmp_path / "file" / "home", "--no-browser", "--port", "0")

    assert refused.returncode == 1
    assert "Set STORYTELLER_HOME" in refused.stderr
