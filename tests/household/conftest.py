import asyncio
import threading
from types import SimpleNamespace

import pytest
from selectolax.lexbor import LexborHTMLParser

from storyteller import engines
from storyteller.engines import EngineError, Kind, ModelInfo, Progress
from storyteller.household import downloads, household_form


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    monkeypatch.setattr(downloads, "current", None)


@pytest.fixture
def open_form(client):
    """What a browser would send from the first form at an address, if nothing were edited."""

    def read(path):
        form = LexborHTMLParser(client.get(path).text).css_first("form")
        data = {}
        for field in form.css("input"):
            given = field.attributes
            if given.get("type") not in ("radio", "checkbox") or "checked" in given:
                data[given["name"]] = given.get("value", "on" if "checked" in given else "") or ""
        for select in form.css("select"):
            option = select.css_first("[selected]") or select.css_first("option")
            data[select.attributes["name"]] = (option and option.attributes["value"]) or ""
        return data

    return read


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the built-in models. A download waits halfway while `flowing` is clear."""
    hub = SimpleNamespace(installed=set(), broken=set(), flowing=threading.Event())
    hub.flowing.set()
    real_check = household_form.check

    async def install(name, *, embedder):
        yield Progress("Downloading", 100_000_000, 200_000_000)
        while not hub.flowing.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if name in hub.broken:
            raise EngineError("The connection was lost.")
        hub.installed.add(name)
        yield Progress("Ready", 200_000_000, 200_000_000)

    def check(choice, **role):
        if choice.kind == Kind.BUILT_IN and choice.model in hub.installed:
            return ModelInfo(choice.model, context=8192)
        return real_check(choice, **role)

    monkeypatch.setattr(engines, "install", install)
    monkeypatch.setattr(engines, "is_installed", hub.installed.__contains__)
    monkeypatch.setattr(engines, "runtime_problem", lambda: None)
    monkeypatch.setattr(household_form, "check", check)
    return hub


@pytest.fixture
def follow_download(client, background):
    """Poll as the page does, until the download stops running."""

    def follow(query=""):
        for _ in range(1000):
            response = client.get(f"/settings/download/{query}")
            if "HX-Retarget" not in response:
                return response
            threading.Event().wait(0.01)
        pytest.fail("The download never ended")

    return follow
