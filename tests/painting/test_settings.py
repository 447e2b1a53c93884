import json
import socket

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from storyteller.engines.painters import workflows
from storyteller.painting import server_form
from storyteller.painting.models import Art, PictureServer
from tests.factories import new_story
from tests.household.family import householder, phone
from tests.server import nobody_home
from tests.standin.easels import EASELS, ComfyUI, WebUI


@pytest.fixture
def owner(transactional_db, monkeypatch):
    for kind in server_form.USUAL_ADDRESSES:
        monkeypatch.setitem(server_form.USUAL_ADDRESSES, kind, nobody_home())
    return phone(householder())


def submit(owner, **fields):
    usual = {"version": 0, "size": 768, "minutes": 10}
    return owner.post("/settings/painting/", usual | fields).text


@pytest.mark.parametrize("kind", EASELS)
def test_a_connection_test_saves_nothing_and_apply_does(owner, kind):
    with kind() as easel:
        assert "Connected to" in submit(owner, **easel.settings, test=1)
        assert not PictureServer.objects.exists()
        assert "Applied" in submit(owner, **easel.settings)
    assert PictureServer.objects.get().url == easel.url

    submit(owner, kind="", version=1, steps="nonsense")
    assert not PictureServer.objects.exists()


def test_a_server_that_is_down_is_saved_with_a_warning(owner):
    page = submit(owner, kind="comfyui")
    assert "cannot reach" in page and "Applied" in page
    assert PictureServer.objects.get().url == nobody_home()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"url": "203.0.113.9:8188"}, "never leave"),
        ({"url": "ftp://me:secret@"}, "Give an address like"),
        ({"workflow": '{"nodes": [], "mine": 1}'}, "Export (API) from"),
        ({"steps": "9999"}, "less than or equal to 150"),
        ({"kind": "other"}, "Select a valid choice"),
        ({"version": "5"}, "changed somewhere else"),
    ],
)
def test_bad_settings_are_refused_and_kept_as_typed(owner, fields, said, monkeypatch):
    connect = socket.socket.connect

    def only_here(self, address):
        assert address[0] == "127.0.0.1"
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_here)
    page = submit(owner, **{"kind": "comfyui", "negative": "my words"} | fields)

    assert said in page and "my words" in page
    assert not PictureServer.objects.exists()


def test_a_workflow_can_come_as_a_file(owner):
    text = json.dumps(workflows.DEFAULT)
    with ComfyUI() as easel:
        submit(owner, **easel.settings, workflow_file=SimpleUploadedFile("w.json", text.encode()))
    assert PictureServer.objects.get().workflow == text


def test_a_saved_key_is_never_shown_and_goes_only_to_the_saved_address(owner):
    with WebUI() as saved, WebUI() as other:
        saved.authorization = other.authorization = "Bearer xyzzy"
        assert "xyzzy" not in submit(owner, **saved.settings, api_key="xyzzy")

        assert "Connected to" in submit(owner, **saved.settings, test=1)
        assert "was refused" in submit(owner, **other.settings, test=1)


def test_a_stale_art_style_is_refused_and_kept_as_typed(owner, easel):
    path = new_story("The lamp is lit.").get_absolute_url() + "art/"
    owner.post(path, {"version": 0, "style": "ink", "gap": 9})
    page = owner.post(path, {"version": 0, "style": "oils"}).text

    assert "changed somewhere else" in page and 'value="oils"' in page
    assert list(Art.objects.values_list("style", "gap")) == [("ink", None)]
