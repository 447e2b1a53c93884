"""The words for storylines and places, on the map and in the list alike."""

from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from stories.history.storylines import Storyline
from stories.history.survey import Fork, Survey
from stories.templatetags.library import ago
from storyteller.map.choosing import Stretch
from storyteller.map.layout import Row, Stop

SHORT = 90  # Characters of a passage that stand for a name.


class Label(NamedTuple):
    title: str = ""
    facts: str = ""
    is_quoted: bool = False  # The title is the story's own words.


def turns(first: int, last: int) -> str:
    if first >= last:
        return _("Turn %(turn)s") % {"turn": f"{last:,}"}
    return _("Turns %(first)s–%(last)s") % {"first": f"{first:,}", "last": f"{last:,}"}


def of_storyline(storyline: Storyline, first_turn: int) -> Label:
    """One with no name goes by its first words, which are what set it apart."""
    facts = [turns(first_turn, storyline.last_turn)]
    if storyline.left_at:
        facts.append(_left(storyline.left_at))
    words = " ".join(storyline.first_words.split())
    words = words if len(words) <= SHORT else words[:SHORT].rstrip() + "…"
    title = storyline.name or words or _("Unnamed storyline")
    return Label(title, " · ".join(facts), is_quoted=not storyline.name)


def of_line(name: str) -> str:
    return name or _("The current line")


def of_row(row: Row, found: Survey) -> Label:
    strand = row.strands[0]
    if row.stretch:
        return _of_stretch(row.stretch)
    if row.saved:
        is_aside = not (row.saved.is_on_line or row.saved.fork)
        return Label(
            row.saved.name, _("Save point, on another take") if is_aside else _("Save point")
        )
    if strand.storyline and row.stop == Stop.END:
        return of_storyline(strand.storyline, strand.own_turn)
    if row.stop == Stop.LEFT:
        return Label(facts=_("left here"))
    if row.stop == Stop.HEAD:
        return Label(_("You are here"), of_line(found.name))
    if row.stop == Stop.TIP:
        return Label(_("The end so far"), _("Redo goes as far as this"))
    return Label(_("The beginning")) if row.stop == Stop.START else Label()


def _of_stretch(stretch: Stretch) -> Label:
    forks = sum(isinstance(mark, Fork) for mark in stretch.marks)
    saves = len(stretch.marks) - forks
    counts = [
        forks and ngettext("%s storyline", "%s storylines", forks) % f"{forks:,}",
        saves and ngettext("%s save point", "%s save points", saves) % f"{saves:,}",
    ]
    title = ", ".join(count for count in counts if isinstance(count, str))
    return Label(title, turns(stretch.first, stretch.last))


def _left(when: datetime) -> str:
    return _("left %(when)s") % {"when": ago(when)}
