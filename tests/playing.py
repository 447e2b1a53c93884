"""Fixtures for tests that play through the real server."""

import threading
from contextlib import ExitStack

import pytest

from tests.device import Device
from tests.factories import new_story


@pytest.fixture
def open_story(server, narrator):
    with ExitStack() as stack:
        yield lambda story, member=None: stack.enter_context(Device(server.url, story, member))


@pytest.fixture
def device(open_story):
    return open_story(new_story("The lamp is lit."))


@pytest.fixture
def hold():
    """Keeps a stand-in reply waiting until it is set."""
    event = threading.Event()
    yield event
    event.set()
