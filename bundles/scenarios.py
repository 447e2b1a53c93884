"""Starting a story from a scenario."""

import re
from collections.abc import Callable
from itertools import islice

from django.utils.translation import gettext as _
from msgspec.structs import replace

from bundles.builder import Builder
from bundles.document import ROOT, Art, BadFile, CastMember, Portrait, Scenario, Story, World
from bundles.loading import setup_of
from stories import limits

MOST_FILL_INS = 200  # Any after these stay as they are written.
MOST_FILLED = 10_000_000  # Characters that answers may add to a story.

_FILL_IN = re.compile(r"\$\{([^{}\n]{1,500})\}")


def fill_ins(scenario: Scenario) -> dict[str, str]:
    """What the player is asked, in the order in which it first appears, and what is suggested."""
    asked: dict[str, str] = {}

    def note(label: str, suggestion: str) -> None:
        if label and not asked.get(label):
            asked[label] = suggestion

    _reworded(scenario, lambda text: fill(text, note))
    return dict(islice(asked.items(), MOST_FILL_INS))


def fill(text: str, answer: Callable[[str, str], str | None]) -> str:
    """Replace each `${label}` and `${label = suggestion}` for which there is an answer."""

    def one(found: re.Match[str]) -> str:
        label, _equals, suggestion = found[1].partition(" = ")
        return answer(label.strip(), suggestion.strip()) or found[0]

    return _FILL_IN.sub(one, text) if "${" in text else text


def begin(scenario: Scenario, answers: dict[str, str], opening: int) -> Story:
    """The openings that were not chosen become takes."""
    room = MOST_FILLED

    def answer(label: str, suggestion: str) -> str:
        nonlocal room
        words = answers.get(label, "")
        room -= len(words)
        if room < 0:
            raise BadFile(_("These answers make the story too long. Shorten them."))
        return words

    filled = _reworded(scenario, lambda text: fill(text, answer))
    tree = Builder()
    for number, text in enumerate(filled.openings):
        tree.add(ROOT, "opening", text, last_read=number == opening)
    return tree.story(
        **setup_of(filled),
        lore=filled.lore,
        world=World(filled.trackers),
        language=filled.language,
        art=Art(filled.art_style) if filled.art_style else None,
        cast=[
            CastMember(one.name, one.appearance, portraits=[Portrait(one.portrait)])
            for one in filled.cast
        ],
    )


def _reworded(scenario: Scenario, change: Callable[[str], str]) -> Scenario:
    setup = {name: change(text) for name, text in setup_of(scenario).items()}
    setup["title"] = setup["title"][: limits.NAME]
    openings = [change(text) for text in scenario.openings]
    lore = [
        replace(
            card,
            title=change(card.title)[: limits.NAME],
            text=change(card.text),
            keys=[change(key) for key in card.keys],
            secondary_keys=[change(key) for key in card.secondary_keys],
        )
        for card in scenario.lore
    ]
    return replace(scenario, **setup, openings=openings, lore=lore)
