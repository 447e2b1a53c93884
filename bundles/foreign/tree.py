"""What the readers share in growing a story."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext as _

from bundles.builder import Builder
from bundles.document import (
    MEMORY,
    MOST_MEMORIES,
    ROOT,
    BadFile,
    Kind,
    Memory,
    SavePoint,
    Summary,
)
from bundles.foreign import prose
from bundles.foreign.fields import Account, label


class Take(NamedTuple):
    kind: Kind
    text: str
    created_at: datetime | None = None


class Step(NamedTuple):
    """The takes at one point of a line, and which of them it goes on from."""

    takes: Sequence[Take]
    chosen: int = 0


class Tree(Builder):
    """Where storylines disagree about which take was last read, the first one added decides."""

    def __init__(self, account: Account) -> None:
        super().__init__()
        self.account = account
        self.save_points: list[SavePoint] = []
        self.memories: list[Memory] = []
        self.continued: set[int] = set()
        self._takes: dict[tuple[int, Kind, str, int], int] = {}
        self._walked: set[int] = set()

    def take(self, parent: int, take: Take, chosen: bool = True) -> int:
        kind = "opening" if parent == ROOT and take.kind == "narration" else take.kind
        leads = chosen and parent not in self.continued
        if leads:
            self.continued.add(parent)
        return self.add(parent, kind, take.text, last_read=leads, created_at=take.created_at)

    def line(self, pieces: Iterable[prose.Piece]) -> int:
        """Add a story that has one line and no takes. Returns its last passage."""
        here = ROOT
        for kind, text in pieces:
            here = self.take(here, Take(kind, text))
        return here

    def merge(self, steps: Iterable[Step], name: str = "") -> list[int]:
        """Add a whole line, sharing what it repeats of earlier ones. Returns it, root first."""
        path = [ROOT]
        for takes, chosen in steps:
            parent = path[-1]
            seen: dict[str, int] = {}
            for position, take in enumerate(takes):
                # Two takes may have the same words.
                seen[take.text] = seen.get(take.text, 0) + 1
                key = (parent, take.kind, take.text, seen[take.text])
                if key not in self._takes:
                    self._takes[key] = self.take(parent, take, position == chosen)
                if position == chosen:
                    path.append(self._takes[key])
            self.continued.add(parent)
        parting = next((passage for passage in path if passage not in self._walked), None)
        if parting is not None:
            self.storyline(parting, label(name))
        self._walked.update(path)
        return path

    def mark(self, passage: int, name: str) -> None:
        if passage != ROOT:
            self.save_points.append(SavePoint(passage, label(name) or _("Save point")))

    def remember(
        self,
        text: str,
        passage: int,
        drawn_from: int | None = None,
        *,
        pinned: bool = False,
        forgotten: bool = False,
    ) -> None:
        """`drawn_from` is the first passage that a model read, if a model wrote it."""
        first = 0 if drawn_from is None else min(self.depths[drawn_from], self.depths[passage])
        if len(text) > MEMORY:
            self.account.say(_("A long memory was split into shorter ones."))
        for piece in prose.split(text, MEMORY):
            drawn = "" if drawn_from is None else piece
            self.memories.append(Memory(piece, passage or None, first, pinned, forgotten, drawn))
        if len(self.memories) > MOST_MEMORIES:
            raise BadFile(_("It has more than %(most)s memories.") % {"most": MOST_MEMORIES})


def story_so_far(text: str, passage: int) -> Summary:
    """Another app's running summary. It counts as the player's, so that no rebuild replaces it."""
    return Summary(passage, text, is_rollup=True, edited=True)
