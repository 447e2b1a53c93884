"""Events and values in the player's words."""

from collections.abc import Mapping

from django.utils.translation import gettext as _
from msgspec import structs

from memory.world import events as e
from memory.world.trackers import Tracker, Value


def event(happened: e.Event, trackers: Mapping[str, Tracker]) -> str:
    """It is also an adjustment's text, so the narrator must be able to follow it."""
    if not isinstance(happened, e.Changed | e.Set):
        return _pattern(happened) % structs.asdict(happened)
    tracker = trackers.get(happened.tracker)
    if tracker is None:
        return ""
    if isinstance(happened, e.Changed):
        return f"{tracker.name} {'+' if happened.by > 0 else '−'}{abs(happened.by)}"
    return f"{tracker.name}: {value(tracker, happened.value)}"


def value(tracker: Tracker, held: Value) -> str:
    if tracker.kind == "milestone":
        return _("reached") if held else _("not reached")
    if isinstance(held, bool):
        return _("yes") if held else _("no")
    if isinstance(held, str):
        return held or _("none")
    out_of = "" if tracker.most is None else f"/{tracker.most}"
    word = tracker.band(held)
    return f"{held}{out_of} ({word})" if word else f"{held}{out_of}"


def _pattern(happened: e.Event) -> str:
    match happened:
        case e.Condition(text=""):
            return _("%(name)s: in no special condition")
        case e.Relation(text=""):
            return _("%(name)s: no special relation to you")
        case e.Struck(section="facts"):
            return _("Not true: %(name)s")
        case e.Struck():
            return _("Disregard: %(name)s")
    return {
        e.Reached: _("Now at: %(name)s"),
        e.Met: _("%(name)s is here"),
        e.Left: _("%(name)s is not here"),
        e.Condition: _("%(name)s: %(text)s"),
        e.Relation: _("%(name)s, to you: %(text)s"),
        e.Gained: _("Now carried: %(name)s"),
        e.Lost: _("No longer carried: %(name)s"),
        e.Given: _("Given to %(to)s: %(name)s"),
        e.Established: _("Fact: %(name)s"),
        e.Opened: _("Unresolved: %(name)s"),
        e.Resolved: _("Resolved: %(name)s"),
    }[type(happened)]
