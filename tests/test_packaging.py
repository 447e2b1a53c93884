import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from django.conf import settings
from selectolax.lexbor import LexborHTMLParser

from tests.device import Device
from tests.factories import new_story
from tests.server import Server, run

CHECKOUT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `storyteller` command, from a wheel, with none of the development packages."""
    uv = os.environ.get("UV") or shutil.which("uv")
    if not uv:
        pytest.skip("uv is not on PATH")
    folder = tmp_path_factory.mktemp("installed")

    def call(*arguments):
        subprocess.run([uv, "--quiet", *arguments], cwd=CHECKOUT, check=True)

    locked, environment = folder / "locked.txt", folder / "environment"
    call("build", "--out-dir", folder)  # The wheel is built from the source archive.
    call("export", "--frozen", "--no-emit-project", "--no-hashes", "--output-file", locked)
    call("venv", "--python", sys.executable, environment)
    call("pip", "install", "--python", environment, "--constraint", locked, *folder.glob("*.whl"))
    return [
        shutil.which("storyteller", path=environment / ("Scripts" if os.name == "nt" else "bin"))
    ]


def test_an_installed_wheel_serves_its_pages_and_their_files(installed, standin, tmp_path):
    choose = ["narrator", "--url", standin.url, "--model", standin.model]
    run(tmp_path, *choose, command=installed).check_returncode()

    with (
        Server(tmp_path, command=installed) as server,
        httpx.Client(base_url=server.url, trust_env=False) as http,
    ):
        files = {"/static/fonts/literata-latin-normal.woff2"}
        for path in ("/", "/welcome/", "/settings/", "/admin/"):
            page = LexborHTMLParser(http.get(path).raise_for_status().text)
            files |= {node.attributes["href"] for node in page.css("link[href]")}
            files |= {node.attributes["src"] for node in page.css("script[src]")}
        statuses = {file: http.get(file).status_code for file in files}

    assert any("htmx" in file for file in files)
    assert statuses == dict.fromkeys(files, 200)


def test_an_installed_wheel_plays_a_story(installed, narrator, standin):
    standin.say("The door opens.")

    with (
        Server(settings.HOME, command=installed) as server,
        Device(server.url, new_story("A door.")) as device,
    ):
        device.play("I knock.")

        assert device.transcript == ["A door.", "I knock.", "The door opens."]
