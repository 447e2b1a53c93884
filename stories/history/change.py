"""One change to a story, in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from stories.history.line import Line
from stories.models import Head, Narration, Passage
from stories.prepared import first, prepared


class Refused(Exception):
    """A command that changed nothing, with the reason in the player's words."""


class Stale(Refused):
    def __init__(self) -> None:
        super().__init__(
            _("The story had moved on, so nothing was changed. This is how it stands.")
        )


@dataclass
class Change:
    head: Head
    narration: Narration | None
    author: User | None = None
    redraw_from: int | None = None  # The first depth at which views must differ.
    narrated: Passage | None = None  # The take that a narration left, if this change ended one.

    @property
    def line(self) -> Line:
        return Line.to(self.head.passage)

    @property
    def running(self) -> Narration | None:
        return self.narration if self.narration and not self.narration.failure else None

    @property
    def failed(self) -> Narration | None:
        """A failure is shown only where it happened, and waits there until the next write."""
        narration = self.narration
        if narration and narration.failure and narration.asked_at_id == self.head.passage_id:
            return narration
        return None

    def shown(self, passage_id: int) -> Passage:
        """A passage that the player can see, and so can act on."""
        passage = self.line.find(passage_id)
        if passage is None:
            raise Stale
        return passage

    def redraw(self, depth: int) -> None:
        self.redraw_from = depth if self.redraw_from is None else min(depth, self.redraw_from)


@prepared
def _head(story_id: int) -> QuerySet[Head]:
    return Head.objects.select_related("passage", "narration").filter(pk=story_id)


def current(story_id: int) -> Change:
    """The story as it stands, with nothing changed yet."""
    head = first(_head(story_id))
    if head is None:
        raise Head.DoesNotExist
    return Change(head, getattr(head, "narration", None))


@contextmanager
def changing(story_id: int) -> Iterator[Change]:
    """A change that no player asked for just now, such as a reply landing."""
    with transaction.atomic():
        change = current(story_id)
        head = change.head
        head.revision += 1
        yield change
        head.played_at = timezone.now()
        head.save(force_update=True)


@contextmanager
def command(story_id: int, version: int | None, author: User) -> Iterator[Change]:
    """A player's change. Only Stop, which names its narration, has no version."""
    with changing(story_id) as change:
        if version is not None and version != change.head.version:
            raise Stale
        change.head.version += 1
        change.author = author
        yield change
