"""Which pictures the narrator is shown. Each is a note: told once, and then left in place."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memory.cast import named_in
from memory.scene import Choice, Note
from stories.history.line import Line
from stories.models import CastMember, Passage
from stories.pictures import cast, files
from stories.players import Player
from stories.prepared import prepared
from storyteller.narration.meter import Meter
from storyteller.narration.wording import note_text

KIND = "picture"
MOST = 6
SHARE = 0.3  # Of the room.
RECENT, NAMING = 2, 2000  # Passages in which a name calls up a portrait, and characters of each.

Told = Mapping[int, Sequence[Note]]


class Unasked(Exception):
    """The story has pictures, and the server has yet to say whether its model can see."""


@dataclass
class Showing:
    """With no line, the story has no pictures, and nothing here makes a query."""

    meter: Meter
    line: Line | None = None
    most: int = 0  # Pictures in one prompt: 0 for a model that can't see.
    portraits: dict[CastMember, Note] = field(default_factory=dict)

    @classmethod
    def of(
        cls, line: Line, players: Sequence[Player], meter: Meter, room: int, sees: bool | None
    ) -> Self:
        if sees is None:
            raise Unasked
        most = min(MOST, int(room * SHARE) // meter.picture) if sees else 0
        everyone = cast.of(line.story_id) if most else []
        return cls(meter, line, most, dict(_portraits(everyone, players)))

    def attached(self, passages: Sequence[Passage]) -> list[Note]:
        """Oldest first. Paintings are left out: they were made from words that it has read."""
        if not (self.line and passages):
            return []
        rows = _attached(self.line.story_id, passages[0].depth, self.line.depth)
        notes = (self._attachment(*row) for row in rows)
        return [note for note in notes if note.text]

    def outdated(self, held: Sequence[Note], passages: Sequence[Passage]) -> list[Note]:
        if not held:
            return []
        current = {note.key for note in (*self.attached(passages), *self.portraits.values())}
        return [note for note in held if note.key not in current]

    def owed(self, held: Mapping[Note, int], passages: Sequence[Passage]) -> int:
        """The tokens of a new picture on the newest passage, for which the window makes way."""
        keys = {note.key for note in held}
        return sum(self.cost(n) for n in self.attached(passages[-1:]) if n.key not in keys)

    def choose(
        self, told: Told, passages: Sequence[Passage], move: str, free: int, reserve: int
    ) -> Choice:
        """Only the newest passage's picture may displace others, or use up the `reserve`."""
        choice = Choice()
        if not self.line:
            return choice
        held = [note for notes in self.in_view(told, passages).values() for note in notes]
        keys = {note.key for note in held}
        places = self.most - self.most // 3 - sum(bool(note.picture) for note in held)
        for note in [*reversed(self.attached(passages)), *self._present(passages, move)]:
            if note.key in keys:
                continue
            is_newest = note.depth == self.line.depth > 0
            room = free if is_newest else free - reserve
            can_show = (is_newest or places > 0) and self.cost(note) <= room
            fitted = note if can_show else _in_words(note)
            if fitted and self.cost(fitted) <= room:
                choice.chosen.append(fitted)
                free, places = free - self.cost(fitted), places - bool(fitted.picture)
            else:
                why = _("There is no room for another picture.")
                choice.left_out.append(replace(note, why=why, picture=""))
        choice.chosen.sort(key=lambda note: note.depth)
        return choice

    def in_view(self, told: Told, passages: Sequence[Passage]) -> Told:
        """Past the limit, the older half go at once, since any going means a long read again."""
        if not self.line:
            return told
        shown: list[tuple[int, Note]] = []
        for passage in passages:
            for note in told.get(passage.pk, ()):
                if note.picture:
                    shown.append((passage.pk, note))
                if len(shown) > self.most:
                    del shown[: len(shown) - (self.most + 1) // 2]
        return {
            pk: [
                _in_words(n) or replace(n, picture="") if n.picture and (pk, n) not in shown else n
                for n in notes
            ]
            for pk, notes in told.items()
        }

    def cost(self, note: Note) -> int:
        return self.meter.cost(note_text(note.text)) + self.meter.picture * bool(note.picture)

    def _present(self, passages: Sequence[Passage], move: str) -> list[Note]:
        """The players' characters, then those whom the last turn or the move names."""
        recent = "\n".join([*(passage.text[-NAMING:] for passage in passages[-RECENT:]), move])
        everyone = list(self.portraits)
        found = [one for one in everyone if one.is_player] + named_in(recent, everyone)
        return [self.portraits[one] for one in dict.fromkeys(found)]

    def _attachment(self, pk: int, digest: str, alt: str, passage_id: int, depth: int) -> Note:
        seen = digest if self.most and files.size(digest) else ""
        alt = " ".join(alt.split())
        is_recent = self.line and self.line.depth - depth < RECENT
        lead = "A picture of this scene" if is_recent else "A picture of an earlier scene"
        text = f"{lead}: {alt}" if alt else lead * bool(seen)
        why = _("A player attached it.") if seen else _("The narrator is told its description.")
        key = f"{KIND}:{pk}:{_mark(seen + alt)}"
        return Note(key, _("Picture"), text, why, None, passage_id, depth, seen)


def _in_words(note: Note) -> Note | None:
    """An attached picture's description, if it has one."""
    if note.passage_id is None or ": " not in note.text:
        return None
    return replace(note, picture="", why=_("The narrator is told its description."))


def _portraits(
    everyone: Sequence[CastMember], players: Sequence[Player]
) -> Iterator[tuple[CastMember, Note]]:
    names = {player.member_id: player.name for player in players if player.member_id}
    for one in everyone:
        if one.portrait and files.size(one.portrait):
            name = names.get(one.member_id or 0, one.name)
            if one.is_persona:
                name = players[0].name if players else "the player's character"
            text, why = f"A portrait of {name}", _("They are in the scene.")
            key = f"{KIND}:of{one.pk}:{_mark(one.portrait + text)}"
            yield one, Note(key, _("Portrait: %s") % one, text, why, picture=one.portrait)


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode()):x}"


@prepared
def _attached(
    story_id: int, first: int, last: int
) -> QuerySet[Passage, tuple[int, str, str, int, int]]:
    # From the window's passages, so that the cost ignores how many pictures came before.
    passages = (
        Line(story_id, last).passages(first).filter(pictures__shown=True, pictures__prompt="")
    )
    return passages.values_list("pictures__pk", "pictures__digest", "pictures__alt", "pk", "depth")
