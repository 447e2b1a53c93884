import argparse
from functools import partial

from storyteller.engines import Kind
from tests.benchmarks import (
    browser,
    bundles,
    finding,
    first_word,
    footprint,
    household,
    own_time,
    sizes,
    story_map,
)
from tests.benchmarks.stage import heading, machine
from tests.real_models import Unavailable

PARTS = {
    "own-time": own_time.run,
    "sizes": sizes.run,
    "browser": browser.run,
    "footprint": footprint.run,
    "map": story_map.run,
    "household": household.run,
    "finding": finding.run,
    "bundles": bundles.run,
    "ollama": partial(first_word.run, Kind.OLLAMA),
    "built-in": partial(first_word.run, Kind.BUILT_IN),
}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
chosen = parser.parse_args().parts or PARTS
if unknown := set(chosen) - set(PARTS):
    parser.error(f"there is no part called {unknown.pop()}")

print(machine())
for name in chosen:
    try:
        PARTS[name]()
    except Unavailable as reason:
        heading(f"Not measured, {name}: {reason}")
