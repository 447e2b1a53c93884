"""What the players of one story have typed so far. One draft at a time is read ahead."""

import time
from dataclasses import dataclass

TYPING_SECONDS = 15.0  # After a longer pause, they may well have put the phone down.


@dataclass(frozen=True)
class Draft:
    text: str
    begun: float
    changed: float

    @property
    def is_being_typed(self) -> bool:
        return time.monotonic() - self.changed < TYPING_SECONDS


class Drafts:
    def __init__(self) -> None:
        self._by_member: dict[int, Draft] = {}

    def note(self, member_id: int, text: str) -> None:
        now, drafts = time.monotonic(), self._by_member
        was = drafts.pop(member_id, None)
        if text:
            drafts[member_id] = Draft(text, was.begun if was and was.is_being_typed else now, now)

    @property
    def typists(self) -> set[int]:
        return {member for member, draft in self._by_member.items() if draft.is_being_typed}

    @property
    def typing_since(self) -> float | None:
        first = self._first()
        return first.begun if first else None

    @property
    def likeliest(self) -> str:
        """That of whoever began first and is still typing; or else the last one touched."""
        draft = self._first() or next(reversed(self._by_member.values()), None)
        return draft.text if draft else ""

    def _first(self) -> Draft | None:
        typing = (draft for draft in self._by_member.values() if draft.is_being_typed)
        return min(typing, key=lambda draft: draft.begun, default=None)


_by_story: dict[int, Drafts] = {}


def of(story_id: int) -> Drafts:
    return _by_story.setdefault(story_id, Drafts())


def forget_all() -> None:
    _by_story.clear()
