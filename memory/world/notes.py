"""What the narrator is told about the world: only what the window does not make plain."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from django.utils.translation import gettext as _

from memory.scene import Choice, Note, Scene
from memory.words import split
from memory.world import describing, state
from memory.world.evidence import words_of
from memory.world.folding import Entry, Origin, State
from memory.world.models import World
from memory.world.trackers import Tracker
from stories.history.line import Line

KINDS = ("world",)
RECENT = 6  # Passages in which a name or a tracker's cue counts as having come up.
LISTED = 240  # Characters of one list.
DESCRIPTION = 120
NEWEST_FACTS, CALLED_UP = 3, 2
ALONE = ("You are at", "You carry", "With you")
PARTY = ("The party is at", "The party carries", "With the party")


@dataclass(frozen=True)
class Told:
    """A note's key, which says enough to tell later whether the note is still true."""

    topic: str
    number: int  # Of the notes on one topic, the highest stands.
    corrections: int  # How many there had been.
    marks: frozenset[str]  # One for each thing that it states.

    @classmethod
    def of(cls, note: Note) -> Told:
        _kind, topic, number, corrections, marks = note.key.split(":")
        return cls(topic, int(number), int(corrections), frozenset(marks.split()))

    @property
    def key(self) -> str:
        marks = " ".join(sorted(self.marks))
        return f"world:{self.topic}:{self.number}:{self.corrections}:{marks}"


@dataclass(frozen=True)
class Topic:
    name: str
    label: str
    text: str
    stated: frozenset[str]  # The marks of what `text` says.
    true: frozenset[str]  # Those of all that is true, said or not.
    needed: frozenset[str]  # Those of what the narrator can't see for itself.
    origin: Origin | None = None


def choose(scene: Scene) -> Choice:
    world = World.of(scene.line.story_id)
    held = [Told.of(note) for note in scene.held if note.kind in KINDS]
    if scene.start.is_opening and not held and not world.trackers:
        return Choice()
    told = {each.topic: each for each in sorted(held, key=lambda each: each.number)}
    now = state.at(scene.line, world, keep=True)
    wanted: list[tuple[bool, Note]] = []
    for topic in _topics(scene, world, now, told):
        last = told.get(topic.name)
        is_false = last is not None and not last.marks <= topic.true
        if is_false or not topic.needed <= (last.marks if last else frozenset()):
            key = Told(
                topic.name, last.number + 1 if last else 1, len(world.corrected), topic.stated
            )
            why = (
                _("It has changed.") if is_false else _("The story in the prompt doesn’t show it.")
            )
            source = topic.origin.passage_id if topic.origin else None
            note = Note(key.key, topic.label, topic.text, why, None, source, scene.line.depth)
            wanted.append((is_false, note))
    choice, room = Choice(), scene.room
    for _is_false, note in sorted(wanted, key=lambda pair: not pair[0]):
        if (cost := scene.cost(note.text)) <= room:
            choice.chosen.append(note)
            room -= cost
        else:
            choice.left_out.append(Note(note.key, note.label, note.text, _("No room this turn.")))
    return choice


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    """Those told before a correction that they drew on, or about a tracker since edited."""
    world = World.of(line.story_id)
    trackers = {_tracker_topic(tracker) for tracker in world.trackers.values()}
    return {
        note
        for note in held
        for told in [Told.of(note)]
        if any(depth <= note.depth for depth in world.corrected[told.corrections :])
        or (told.topic.startswith("tracker") and told.topic not in trackers)
    }


def _topics(scene: Scene, world: World, now: State, told: Collection[str]) -> Iterator[Topic]:
    """In order of need."""
    recent = " ".join(passage.text[-2000:] for passage in scene.passages[-RECENT:])
    words = set(split(f"{recent} {scene.move}"))
    seen_from = scene.start.depth + (scene.start.tail is not None)

    def listing(name: str, label: str, heading: str, entries: Sequence[Entry]) -> Topic:
        texts = {_said(entry): entry for entry in reversed(entries)}
        said: list[str] = []
        for text in texts:
            if not said or len("; ".join([*said, text])) <= LISTED:
                said.append(text)
        more = "; and more" if len(said) < len(texts) else ""
        unseen = [text for text in said if texts[text].origin.depth < seen_from]
        # "None" is a statement too, which the first new entry makes false.
        return Topic(
            name,
            _("World: %s") % label,
            f"{heading}: {'; '.join(said) or 'none now'}{more}",
            _marks(said or [""]),
            _marks(texts or [""]),
            _marks(unseen),
            entries[-1].origin if entries else None,
        )

    here = [person for person in now.people.values() if person.present]
    at, carry, beside = PARTY if scene.players else ALONE
    yield listing("place", _("place"), at, list(now.places.values()))
    for tracker in world.trackers.values():
        has_come_up = any(set(words_of(cue)) <= words for cue in tracker.cues)
        yield _tracker(tracker, now, told, wanted=has_come_up or not tracker.cues)
    yield listing("items", _("carried"), carry, list(now.items.values()))
    yield listing("people", _("who is here"), beside, here)
    yield listing("threads", _("unresolved"), "Unresolved", list(now.threads.values()))

    # These are told one at a time, so that a change to one does not repeat the others.
    singles = {
        _single("away", key): (entry, f"Met earlier: {_said(entry)}")
        for key, entry in now.people.items()
        if entry.condition or entry.relation
    } | {_single("fact", key): (entry, entry.name) for key, entry in now.facts.items()}
    needed = _needed(scene, now, words, seen_from)
    for name, (entry, text) in reversed(singles.items()):
        if name in told or entry in needed:
            marks = _marks([text])
            need = marks if entry in needed else frozenset()
            yield Topic(name, _("World: remembered"), text, marks, marks, need, entry.origin)
    for note in scene.held:
        name = Told.of(note).topic if note.kind in KINDS else ""
        if name.startswith(("away", "fact")) and name not in singles and Told.of(note).number == 1:
            gone = _marks([""])
            text = f"No longer true: {note.text}"
            yield Topic(name, _("World: withdrawn"), text, gone, gone, frozenset())


def _needed(scene: Scene, now: State, words: set[str], seen_from: int) -> set[Entry]:
    """From before the window: the player's facts, the newest, and what has come up again."""
    facts = [fact for fact in now.facts.values() if fact.origin.depth < seen_from]
    own = [fact for fact in facts if fact.origin.by_player]
    move = {word for word in words_of(scene.move) if len(word) > 3 or not word.isascii()}
    # A substring test, since splitting every fact would be most of a turn's time.
    called = [f for f in facts if sum(word in f.name.casefold() for word in move) >= 2]
    away = [
        person
        for person in now.people.values()
        if (person.condition or person.relation)
        and not person.present
        and person.origin.depth < seen_from
        and words.intersection(words_of(person.name))
    ]
    return {*own[-5:], *facts[-NEWEST_FACTS:], *called[-CALLED_UP:], *away[-CALLED_UP:]}


def _tracker(tracker: Tracker, now: State, told: Collection[str], *, wanted: bool) -> Topic:
    name, reading = _tracker_topic(tracker), now.readings.get(tracker.key)
    text = f"{tracker.name}: {describing.value(tracker, now.value(tracker))[:LISTED]}"
    marks = _marks([text])
    if tracker.description and name not in told:
        text += f". {tracker.description[:DESCRIPTION]}"
    needed = marks if wanted else frozenset()
    label = _("Tracker: %s") % tracker.name
    return Topic(name, label, text, marks, marks, needed, reading.origin if reading else None)


def _tracker_topic(tracker: Tracker) -> str:
    return f"tracker{zlib.crc32(msgspec.json.encode(tracker)):x}"


def _single(kind: str, key: str) -> str:
    return f"{kind}{zlib.crc32(key.encode()):x}"


def _said(entry: Entry) -> str:
    about = ", ".join(filter(None, [entry.condition, entry.relation]))
    return f"{entry.name} ({about})" if about else entry.name


def _marks(texts: Collection[str]) -> frozenset[str]:
    return frozenset(f"{zlib.crc32(text.encode()):x}" for text in texts)
