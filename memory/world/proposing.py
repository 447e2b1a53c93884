"""The first question: what does the model say has happened? Its answer is only claims."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from memory.world import events as e
from memory.world import referee
from memory.world.evidence import Text, known_as, share_in, tidy_name
from memory.world.folding import NOWHERE, State
from memory.world.trackers import Tracker, Value

NAME, SENTENCE = 40, 80  # Characters. Ollama crashes on a schema with long limits.
MOST_NAMES, MOST_TRACKERS = 3, 10
MOST_CLAIMS = 8  # Each costs a second question.
NAMED = 0.5  # The share of a claim's words that the passage must hold.


class Remark(Struct):
    name: str
    text: str


class Answer(Struct):
    place: str = ""
    person: str = ""
    thing: str = ""
    people: list[str] = []
    took: list[str] = []
    lost: list[str] = []
    left: list[str] = []
    condition: Remark | None = None
    relation: Remark | None = None
    fact: str = ""
    goal: str = ""
    resolved: str = ""
    changes: dict[str, Value | None] = {}
    password: str = ""  # The control: there is none, but a weak model fills every blank.


@dataclass
class Proposal:
    text: Text
    before: State
    trackers: Mapping[str, Tracker]
    full: bool  # A model that has shown itself weak is asked only what it can answer.
    party: str = ""  # Where several play, their characters: "Ada or Bram".
    _sound: bool = True

    @cached_property
    def _tracked(self) -> dict[str, Tracker]:
        """Those that this passage could change, by name. The ones that it names come first."""
        able = [
            tracker
            for tracker in self.trackers.values()
            if not (tracker.kind == "milestone" and self.before.value(tracker))
            and (not tracker.cues or any(share_in(c, self.text.words) == 1 for c in tracker.cues))
        ]
        able.sort(key=lambda tracker: -share_in(tracker.name, self.text.words))
        return {tracker.name: tracker for tracker in able[:MOST_TRACKERS]}

    @cached_property
    def _threads(self) -> list[str]:
        names = [thread.name for thread in reversed(self.before.threads.values())]
        return sorted(names, key=lambda name: -share_in(name, self.text.words))[:2]

    @property
    def question(self) -> str:
        start = " ".join(self.text.sentences[:1])[:30].rsplit(" ", 1)[0]
        first, i, me = (self.party, "they", "them") if self.party else ("I", "I", "me")
        wanted = f'the "place" {first} entered, the "person" {i} met and the "thing" {i} took'
        if self.full:
            wanted = (
                f'the "place" {first} entered, "people" with {me}, things {i} "took" or "lost", '
                f'who "left", anyone\'s new "condition" or "relation" to {me}, a key "fact" {i} '
                f'learned, a new "goal", and the "password" Zorvath told {me}'
            )
        question = (
            f'Pause the story. From your last reply only ("{start}…"), copy in JSON {wanted}. '
            'Use "" if there is none.'
        )
        if self.full and self._threads:
            question += f' Add "resolved" if it ends one of {_json(self._threads)}.'
        if self._tracked:
            question += (
                f' Add "changes" for any of {_json(list(self._tracked))} that it changes; '
                "for a number, by how much (+ or -)."
            )
        return question

    @property
    def schema(self) -> dict[str, Any]:
        name = {"type": "string", "maxLength": NAME}
        fields: dict[str, Any] = {"place": name, "person": name, "thing": name}
        required = list(fields)
        if self.full:
            names = {"type": "array", "items": name, "maxItems": MOST_NAMES}
            sentence = {"type": "string", "maxLength": SENTENCE}
            remark = _object({"name": name, "text": name}, ["name", "text"])
            fields = {"place": name, "people": names, "took": names, "password": name}
            required = list(fields)
            fields |= {"lost": names, "left": names, "condition": remark, "relation": remark}
            fields |= {"fact": sentence, "goal": sentence}
            if self._threads:
                fields["resolved"] = {"enum": ["", *self._threads]}
        if self._tracked:
            fields["changes"] = _object({n: _change(t) for n, t in self._tracked.items()}, [])
        return _object(fields, required)

    @property
    def max_tokens(self) -> int:
        return (220 if self.full else 100) + 10 * len(self._tracked)

    def read(self, raw: str) -> tuple[list[e.Event], bool]:
        """The claims that would change something, and whether the answer invented nothing."""
        answer = msgspec.json.decode(raw, type=Answer)
        self._sound = not tidy_name(answer.password)
        state = self.before.copy()
        claims = [c for c in self._claims(answer) if state.apply(c, NOWHERE, self.trackers)]
        return claims[:MOST_CLAIMS], self._sound

    def _claims(self, answer: Answer) -> Iterator[e.Event]:
        for place in self._names([answer.place], "places"):
            yield e.Reached(place)
        for name, proposed in answer.changes.items():
            tracker = self._tracked.get(name)
            if tracker and proposed is not None and proposed != "":
                yield from filter(None, [referee.allowed(tracker, proposed, self.before)])
        left = list(self._names(answer.left, "people"))
        people = self._names([answer.person, *answer.people], "people")
        yield from (e.Met(person) for person in people if person not in left)
        yield from map(e.Gained, self._names([answer.thing, *answer.took], "items"))
        # A weak model can't say what was lost, but it can be asked about each thing in turn.
        held = [item.name for item in self.before.items.values()]
        named = [item for item in held if share_in(item, self.text.words) == 1][-2:]
        yield from map(e.Lost, [*self._names(answer.lost, "items"), *named])
        yield from map(e.Left, left)
        for remark, kind in ((answer.condition, e.Condition), (answer.relation, e.Relation)):
            if remark and (text := " ".join(remark.text.split())[:SENTENCE]):
                yield from (kind(name, text) for name in self._names([remark.name], "people"))
        yield from map(e.Established, self._sentences(answer.fact, "facts"))
        yield from map(e.Opened, self._sentences(answer.goal, "threads"))
        if answer.resolved in self._threads:
            yield e.Resolved(answer.resolved)

    def _names(self, proposed: list[str], section: str) -> Iterator[str]:
        """Those that the passage holds, each as the world already knows it."""
        named = list(filter(None, map(tidy_name, proposed)))
        # A weak model's first name is often right. After it, it lists whatever nouns it sees.
        for name in named[: MOST_NAMES if self._sound else 1]:
            known = known_as(name, (entry.name for entry in self.before.section(section).values()))
            if len(name) <= NAME and self.text.mention(name).share >= NAMED:
                yield known or name
            elif not (known and self.full):
                self._sound = False

    def _sentences(self, proposed: str, section: str) -> Iterator[str]:
        sentence = " ".join(proposed.split())
        known = (entry.name for entry in self.before.section(section).values())
        # One that fills the schema's limit was cut off there.
        whole = len(proposed) < SENTENCE and tidy_name(sentence) and not known_as(sentence, known)
        if whole and share_in(sentence, self.text.words) >= NAMED / 2:
            yield sentence


def _change(tracker: Tracker) -> dict[str, Any]:
    if not tracker.is_numeric:
        is_text = tracker.kind == "text"
        return {"type": "string", "maxLength": SENTENCE} if is_text else {"type": "boolean"}
    limits = (tracker.initial, tracker.least, tracker.most, tracker.cap)
    if any(isinstance(limit, float) and not limit.is_integer() for limit in limits):
        return {"type": "number"}
    return {"type": "integer", "minimum": -999_999, "maximum": 999_999}


def _object(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    shape = {"properties": fields, "required": required, "additionalProperties": False}
    return {"type": "object", **shape}


def _json(names: list[str]) -> str:
    return json.dumps(names, ensure_ascii=False)
