# ruff: noqa: E402
import atexit
import os
import shutil
import tempfile

# Set first, so that no test can touch a player's real data folder.
os.environ["STORYTELLER_HOME"] = tempfile.mkdtemp(prefix="storyteller-tests-")
atexit.register(shutil.rmtree, os.environ["STORYTELLER_HOME"], ignore_errors=True)

from storyteller import home

home.create(home.find())  # With its key, so that a real server accepts a session made here.

from storyteller.settings import *  # noqa: F403
from storyteller.settings import DATABASES, HOME

# A file, not memory, so that threads and a real server can share it.
DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
assert HOME.name.startswith("storyteller-tests-")
