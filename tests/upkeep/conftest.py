import shutil

import pytest
from django.conf import settings

from storyteller import home


@pytest.fixture
def folder(transactional_db):
    """The data folder of the test database, with no backups or pictures from other tests."""

    def clear():
        for name in (home.BACKUPS, home.MEDIA):
            shutil.rmtree(settings.HOME / name, ignore_errors=True)

    clear()
    home.create(settings.HOME)
    yield settings.HOME
    clear()


@pytest.fixture
def empty(tmp_path):
    home.create(tmp_path / "empty")
    return tmp_path / "empty"


@pytest.fixture
def full_disk(monkeypatch):
    usage = shutil.disk_usage(settings.HOME)._replace(free=2**20)
    return lambda: monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
