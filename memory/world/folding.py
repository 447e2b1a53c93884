"""The state of a world, and what each event does to it. No database, and no model."""

from collections.abc import Mapping

from msgspec import Struct, structs

from memory.world import events as e
from memory.world.trackers import Tracker, Value

# A bounded state is what keeps reading flat and snapshots linear. Past these, the entry that
# changed longest ago makes way, and the player's own go last. Its event stays under its turn.
MOST = {"places": 1, "people": 150, "items": 200, "facts": 200, "threads": 50}


class Origin(Struct, frozen=True, array_like=True):
    """The passage that made something true."""

    passage_id: int
    depth: int
    turn: int
    by_player: bool = False


NOWHERE = Origin(0, 0, 0)  # For trying an event out.


class Entry(Struct, frozen=True, array_like=True):
    name: str
    origin: Origin
    present: bool = True  # This and what follows are for people.
    condition: str = ""
    relation: str = ""


class Reading(Struct, frozen=True, array_like=True):
    value: Value
    origin: Origin
    narrated_at: int | None  # `State.narrations` when the story last changed it.


class State(Struct):
    """Each section is by `key_of` the name, oldest first."""

    places: dict[str, Entry] = {}
    people: dict[str, Entry] = {}
    items: dict[str, Entry] = {}
    facts: dict[str, Entry] = {}
    threads: dict[str, Entry] = {}
    readings: dict[str, Reading] = {}
    narrations: int = 0  # The clock for cooldowns, which adjustments do not move.

    def section(self, name: str) -> dict[str, Entry]:
        entries: dict[str, Entry] = getattr(self, name)
        return entries

    def value(self, tracker: Tracker) -> Value:
        reading = self.readings.get(tracker.key)
        return reading.value if reading else tracker.start

    def copy(self) -> State:
        sections = {name: dict(self.section(name)) for name in MOST}
        return State(**sections, readings=dict(self.readings), narrations=self.narrations)

    def would_change(self, event: e.Event, trackers: Mapping[str, Tracker]) -> bool:
        return self.copy().apply(event, NOWHERE, trackers)

    def apply(self, event: e.Event, origin: Origin, trackers: Mapping[str, Tracker]) -> bool:
        """Returns whether it changed anything. What was never held cannot be lost."""
        match event:
            case e.Changed() | e.Set():
                tracker = trackers.get(event.tracker)
                return tracker is not None and self._track(tracker, event, origin)
            case e.Reached(name):
                return self._reach(name, origin)
            case e.Gained(name):
                return self._add("items", name, origin)
            case e.Established(name):
                return self._add("facts", name, origin)
            case e.Opened(name):
                return self._add("threads", name, origin)
            case e.Lost(name) | e.Given(name):
                return self._remove("items", name)
            case e.Resolved(name):
                return self._remove("threads", name)
            case e.Struck(name, section):
                return self._remove(section, name)
            case e.Met(name):
                return self._person(name, origin, present=True)
            case e.Left(name):
                return key_of(name) in self.people and self._person(name, origin, present=False)
            case e.Condition(name, text):
                return self._person(name, origin, condition=text)
            case e.Relation(name, text):
                return self._person(name, origin, relation=text)

    def _reach(self, name: str, origin: Origin) -> bool:
        moves_on = self.places and key_of(name) not in self.places and not origin.by_player
        if moves_on:  # Nobody is taken to have come along until the story shows them again.
            self.people = {k: structs.replace(p, present=False) for k, p in self.people.items()}
        return self._add("places", name, origin)

    def _add(self, section: str, name: str, origin: Origin) -> bool:
        if key_of(name) in self.section(section):
            return False
        self._put(section, Entry(name, origin))
        return True

    def _remove(self, section: str, name: str) -> bool:
        return self.section(section).pop(key_of(name), None) is not None

    def _person(self, name: str, origin: Origin, **news: str | bool) -> bool:
        known = self.people.get(key_of(name))
        person = structs.replace(known or Entry(name, origin), **news)
        if person == known:
            return False
        self._put("people", structs.replace(person, origin=origin))
        return True

    def _put(self, section: str, entry: Entry) -> None:
        entries, key = self.section(section), key_of(entry.name)
        entries.pop(key, None)
        if len(entries) >= MOST[section]:
            narrated = (old for old, held in entries.items() if not held.origin.by_player)
            del entries[next(narrated, next(iter(entries)))]
        entries[key] = entry

    def _track(self, tracker: Tracker, event: e.Changed | e.Set, origin: Origin) -> bool:
        was, last = self.value(tracker), self.readings.get(tracker.key)
        if isinstance(event, e.Set):
            value = tracker.fitted(event.value)
        else:
            value = None if isinstance(was, str | bool) else tracker.fitted(was + event.by)
        if value is None or value == was:
            return False
        when = (last.narrated_at if last else None) if origin.by_player else self.narrations
        self.readings[tracker.key] = Reading(value, origin, when)
        return True


def key_of(name: str) -> str:
    return " ".join(name.casefold().split())
