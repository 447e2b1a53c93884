"""The scenarios that come with Storyteller. They are files, so no database needs filling.

Each has a `.toml` in a bundle's terms, a drawing in `static/covers`, and that drawing as a `.webp`.
"""

from functools import cache
from importlib.resources import files

import msgspec

from bundles.document import Scenario

NAMES = ("river", "error", "overtaken", "ice", "tally", "giant")


@cache
def load(name: str) -> Scenario:
    """The result is shared, so do not change it."""
    folder = files(__name__)
    scenario = msgspec.toml.decode((folder / f"{name}.toml").read_bytes(), type=Scenario)
    scenario.openings = [opening.strip() for opening in scenario.openings]
    scenario.picture = (folder / f"{name}.webp").read_bytes()
    return scenario
