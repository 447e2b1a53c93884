"""The second question, about one claim, and the decision that follows from it.

It is never yes or no: small models say yes to nearly anything. The model picks what happened from
a list in which most choices, and always the first, mean that the claim is wrong. The choices are
the model's to make, so a story in any language can be read.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import msgspec

from memory.words import split
from memory.world import describing
from memory.world import events as e
from memory.world.evidence import Mention, Text, share_in
from memory.world.folding import State
from memory.world.small_words import PERSONAL
from memory.world.trackers import Tracker

NOTHING = ("see", "notice", "hear", "look", "use", "keep")
FAILS = ("try", "reach for", "fail", "do not")
TAKES = ("take", "pick up", "receive")
LOSES = ("give", "drop", "lose", "put down", "eat")
ENTERS = ("enter", "arrive at")
DEEDS = (*NOTHING, *FAILS, *TAKES, *LOSES, *ENTERS)
# A weak model says these of reaching a place, and of putting a thing in a pocket.
NEAR: dict[type, str] = {e.Reached: "reach for", e.Gained: "put down"}
BEINGS = ["a thing", "a place", "someone who is away", "a person", "an animal"]
TRUTHS = ["not said", "only possible", "denied", "stated"]
TRENDS = ["unchanged", "up", "down"]

# What a weak model can neither propose nor check.
SUBTLE = (e.Left, e.Condition, e.Relation, e.Established, e.Opened, e.Resolved)


def holds_for_all(event: e.Event) -> bool:
    """Whether it is as true of one player as of another. The rest of the world is about "you"."""
    if isinstance(event, e.Established | e.Opened):
        return PERSONAL.isdisjoint(split(event.name))
    return isinstance(event, e.Resolved)


class Verdict(Enum):
    APPLY = auto()
    SUGGEST = auto()
    DROP = auto()


@dataclass
class Check:
    claim: e.Event
    text: Text
    state: State
    trackers: Mapping[str, Tracker]
    trusted: bool  # Whether the model has lately invented nothing.
    party: str = ""  # Where several play, their characters: "Ada or Bram".

    @cached_property
    def _mention(self) -> Mention:
        if isinstance(self.claim, e.Changed | e.Set):
            return self.text.mention(self._tracker_name)
        return self.text.mention(self.claim.name)

    @property
    def _tracker_name(self) -> str:
        assert isinstance(self.claim, e.Changed | e.Set)
        tracker = self.trackers.get(self.claim.tracker)
        return tracker.name if tracker else ""

    @property
    def question(self) -> str:
        quoted = f"Text: {self._mention.quote}\n"
        match self.claim:
            case e.Reached(name) | e.Gained(name) | e.Lost(name):
                about = f"{self.party or 'you'} and the {name}"
                return f"{quoted}Say in simple English what the text says about {about}."
            case e.Met(name):
                return f'{quoted}What is "{name}"?'
            case e.Changed():
                return f'In your last reply, does "{self._tracker_name}" go up, down or unchanged?'
        said = describing.event(self.claim, self.trackers)
        if self.party and isinstance(self.claim, e.Relation):
            said = f"{self.claim.name}, to {self.party}: {self.claim.text}"
        return f'In your last reply, is "{said}" stated, denied, only possible or not said?'

    @property
    def _choices(self) -> tuple[list[str], list[str]]:
        """All of them, and those that bear the claim out."""
        match self.claim:
            case e.Reached() | e.Gained() | e.Lost():
                verbs = {e.Reached: ENTERS, e.Gained: TAKES, e.Lost: LOSES}[type(self.claim)]
                return list(map(self._deed, DEEDS)), list(map(self._deed, verbs))
            case e.Met():
                return BEINGS, BEINGS[-2:]
            case e.Changed(by=by):
                return TRENDS, ["up" if by > 0 else "down"]
        return TRUTHS, TRUTHS[-1:]

    def _deed(self, verb: str) -> str:
        return f"{'They' if self.party else 'You'} {verb}"

    @property
    def schema(self) -> dict[str, Any]:
        return {"enum": self._choices[0]}

    def decide(self, raw: str) -> tuple[Verdict, e.Event]:
        try:
            choice = msgspec.json.decode(raw, type=str)
        except msgspec.DecodeError:
            return Verdict.DROP, self.claim
        if choice not in self._choices[1]:
            # Every carried thing that a passage names is asked about, so that is no evidence.
            proposed = not isinstance(self.claim, e.Lost | e.Met | e.Changed | e.Set)
            near = NEAR.get(type(self.claim))
            is_near = near and choice == self._deed(near) and self._mention.is_plain
            likely = is_near or (proposed and self.trusted)
            return Verdict.SUGGEST if likely else Verdict.DROP, self.claim
        if self.trusted or (self._is_plain and choice != self._deed("put down")):
            return Verdict.APPLY, self._given() if choice == self._deed("give") else self.claim
        # A weak model has every tracker change on every turn.
        is_guess = isinstance(self.claim, e.Changed | e.Set) and not self._mention.is_plain
        return Verdict.DROP if is_guess else Verdict.SUGGEST, self.claim

    @property
    def _is_plain(self) -> bool:
        mention = self._mention
        match self.claim:
            case e.Changed(by=by):
                return mention.is_plain and str(abs(by)) in split(mention.quote)
            case e.Gained() | e.Reached():
                # What opens a sentence is more often doing something than being taken or entered.
                return mention.is_plain and not mention.comes_first
        return mention.is_plain and isinstance(self.claim, e.Met | e.Lost)

    def _given(self) -> e.Event:
        assert isinstance(self.claim, e.Lost)
        words = split(self._mention.sentence)
        to = [each.name for each in self.state.people.values() if share_in(each.name, words)]
        return e.Given(self.claim.name, to[0]) if len(to) == 1 else self.claim
