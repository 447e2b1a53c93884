"""AI-DnD's stats. Its rules become trackers, and its copies of the values become events."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
from django.utils.translation import gettext as _

from bundles.document import ROOT, BadFile, Passage, Record, Scenario, World
from bundles.files import parse_part
from bundles.foreign.fields import Account, Fields, label, tidy
from memory.world.events import Event, Set
from memory.world.trackers import DESCRIPTION, MOST_TRACKERS, TEXT, Tracker, TrackerKind

MOST_EVENTS = 3_000_000

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,20})?")

Values = dict[str, Any]  # By AI-DnD's path, which is also the tracker's key.


class _Copy(msgspec.Struct, gc=False):
    world: Values | None = None
    player: Values | None = None
    npc: dict[str, Values | None] | None = None
    flags: Values | None = None
    milestones: Values | None = None


_COPY: Any = _Copy | None


def rules(schema: Fields, account: Account) -> tuple[Tracker, ...]:
    trackers: dict[str, Tracker] = {}
    for key, name, kind, cues, rule in islice(_definitions(schema, account), MOST_TRACKERS + 1):
        if len(trackers) == MOST_TRACKERS:
            raise BadFile(_too_many(), schema.place)
        given = {
            "key": key,
            "name": label(name) or key,
            "kind": kind,
            "description": account.fit(rule.text("desc"), DESCRIPTION),
            "cues": list(filter(None, map(label, cues)))[:100],
            # It counts actions, of which an ordinary turn has two.
            "cooldown": max(0, math.ceil((rule.number("cooldown") or 0) / 2)),
        }
        if kind == "text":
            given["initial"] = rule.text("initial")[:TEXT]
            given["max_length"] = min(rule.whole("max_length") or TEXT, TEXT)
        elif kind == "flag":
            given["initial"] = rule.flag("initial")
        elif kind != "milestone":
            given["initial"], given["cap"] = (
                rule.number("initial"),
                rule.number("max_delta_per_turn"),
            )
            given["least"], given["most"] = rule.number("min"), rule.number("max")
            given["bands"] = rule.items("bands")
        try:
            trackers[key] = msgspec.convert(given, Tracker, strict=False)
        except msgspec.ValidationError as error:
            raise BadFile(f"{str(error).rstrip('.')}.", rule.place) from error
    return tuple(trackers.values())


def _definitions(
    schema: Fields, account: Account
) -> Iterator[tuple[str, str, str, list[str], Fields]]:
    def kind(rule: Fields) -> str:
        named = rule.text("type").lower() or "number"
        if named not in ("number", "counter", "text"):
            account.say(
                _("A stat of the unknown type “%(type)s” is a number.") % {"type": label(named, 40)}
            )
            return "number"
        return named

    for section in ("world", "player"):
        for stat, rule in schema.part(section).parts():
            yield f"{section}.{stat}", _name(stat), kind(rule), [], rule
    for who, npc in schema.part("npcs").parts():
        name = npc.text("name") or _name(who)
        cues = npc.words("keys") or [name]
        for stat, rule in npc.part("stats").parts():
            yield f"npc.{who}.{stat}", f"{name} {stat.replace('_', ' ')}", kind(rule), cues, rule
    for section in ("flag", "milestone"):
        for stat, rule in schema.part(f"{section}s").parts():
            yield f"{section}s.{stat}", _name(stat), section, [], rule


def values(copy: bytes, place: str) -> Values | None:
    """None if the file does not say."""
    state: _Copy | None = parse_part(copy, _COPY, place=place)
    if state is None:
        return None
    found = {}
    sections = [("world.", state.world), ("player.", state.player), ("flags.", state.flags)]
    sections += [(f"npc.{who}.", stats) for who, stats in (state.npc or {}).items()]
    for prefix, stats in sections:
        if stats:
            for stat, value in stats.items():
                found[prefix + stat] = value
    for stat, mark in (state.milestones or {}).items():
        found[f"milestones.{stat}"] = bool(mark.get("reached") if isinstance(mark, dict) else mark)
    return found


def world(
    passages: Sequence[Passage],
    copies: dict[int, tuple[bytes, str]],
    title: str,
    scenarios: Sequence[Scenario],
    account: Account,
) -> World:
    """`copies` has the values after each passage that has them, and their place in the file."""
    states: list[Values] = []  # One a passage; most are the same object as the one before.
    distinct: list[Values] = []
    last, found = b"", None
    for passage in passages:
        copy, place = copies.get(passage.id, (b"null", ""))
        if copy != last:
            last, found = copy, values(copy, place)
            distinct.append(found or {})
        states.append(found or (states[passage.parent] if passage.parent is not None else {}))
    paths = set[str]().union(*distinct)
    scenario = _scenario_for(title, paths, scenarios)
    trackers = {tracker.key: tracker for tracker in scenario.trackers} if scenario else {}
    if len(paths | trackers.keys()) > MOST_TRACKERS:
        raise BadFile(_too_many(), "worldState")
    if scenario:
        account.say(_("Its stat rules come from “%(title)s”.") % {"title": scenario.title})
    elif paths:
        account.say(_("Its stats have no rules. Drop its scenario with it to bring those too."))
    if not paths:
        return World(tuple(trackers.values()))

    _infer(distinct, paths - trackers.keys(), trackers)
    starts = {key: tracker.start for key, tracker in trackers.items()}
    records, count = [], 0
    for passage in passages[1:]:
        parent = passage.parent or ROOT
        before = states[parent] if parent and states[parent] else starts
        events = _changes(before, states[passage.id], trackers, account)
        # A narration with no record would be read by our model, which could count a change twice.
        if events or not passage.by_player:
            records.append(Record(passage.id, events))
        if (count := count + len(events)) > MOST_EVENTS:
            raise BadFile(_("Its stats change more than %(most)s times.") % {"most": MOST_EVENTS})
    return World(tuple(trackers.values()), records)


def _scenario_for(title: str, paths: set[str], scenarios: Sequence[Scenario]) -> Scenario | None:
    """An adventure does not name its scenario: its title and its stats are the only clues."""

    def fit(scenario: Scenario) -> tuple[bool, bool]:
        covers = bool(paths) and paths <= {tracker.key for tracker in scenario.trackers}
        return covers, scenario.title == title

    best = max((scenario for scenario in scenarios if scenario.trackers), key=fit, default=None)
    return best if best and any(fit(best)) else None


def _infer(states: list[Values], unruled: set[str], trackers: dict[str, Tracker]) -> None:
    """A stat with no rule gets a tracker that starts at its first value."""
    for state in states:
        for key in [key for key in state if key in unruled] if unruled else ():
            value = state[key]
            if label(key) != key or not isinstance(value, str | int | float):
                continue
            kind: TrackerKind = "number"
            if isinstance(value, str) and any(_is_words(other.get(key)) for other in states):
                kind = "text"
            if isinstance(value, bool):
                kind = "milestone" if key.startswith("milestones.") else "flag"
            tracker = Tracker(key, _name(key.partition(".")[2]) or key, kind)
            initial = None if kind == "milestone" else _fitted(tracker, value)
            trackers[key] = msgspec.structs.replace(tracker, initial=initial)
            unruled.remove(key)


def _changes(
    before: Values, after: Values, trackers: dict[str, Tracker], account: Account
) -> list[Event]:
    if after is before or not after:
        return []
    changed = {key: value for key, value in after.items() if before.get(key) != value}
    # Only the milestones that are reached are listed.
    for key in before:
        if key not in after and before[key] and key.startswith("milestones."):
            changed[key] = False
    events: list[Event] = []
    for key, value in changed.items():
        if key in trackers and (fitted := _fitted(trackers[key], value)) is not None:
            if not isinstance(value, str) or fitted != before.get(key):
                events.append(Set(key, fitted))
        elif value is not None:
            account.say_once(_("Stat values of a kind that their stat cannot hold were left out."))
    return events


def _fitted(tracker: Tracker, value: Any) -> bool | float | str | None:
    if isinstance(value, str):
        numeric = tracker.is_numeric and not _is_words(value)
        return tracker.fitted(float(value) if numeric else tidy(value))
    return tracker.fitted(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def _is_words(value: Any) -> bool:
    return isinstance(value, str) and not _NUMBER.fullmatch(value)


def _name(stat: str) -> str:
    words = label(stat.replace("_", " ").replace(".", " "))
    return words.upper() if words in ("hp", "mp", "xp") else label(words[:1].upper() + words[1:])


def _too_many() -> str:
    return _("It has more than %(most)s stats.") % {"most": MOST_TRACKERS}
