"""The life of a narration: asked for, then accepted, stopped or failed."""

from django.utils.translation import gettext as _

from stories.history.change import Change, Refused, Stale
from stories.history.placing import place
from stories.models import Kind, Narration, Passage


def refuse_while_narrating(change: Change) -> None:
    if change.running:
        raise Refused(_("The narrator is still writing. Wait for it, or press Stop."))


def make_way(change: Change) -> None:
    """Before a write: refuse it during a narration, and let go of one that failed."""
    refuse_while_narrating(change)
    if change.narration:
        _end(change, change.narration)


def ask(change: Change, parent: Passage, replaces: Passage | None = None) -> Narration:
    """Ask for a reply to `parent`. The line and the head stay as they are until it is accepted."""
    make_way(change)
    change.narration = Narration.objects.create(
        head=change.head, parent=parent, replaces=replaces, asked_at=change.head.passage
    )
    change.redraw(parent.depth + 1)
    return change.narration


def accept(change: Change, narration_id: int, text: str) -> Passage | None:
    """End a narration with these words. With no words, it makes no take."""
    return _settle(change, _running(change, narration_id), text)


def fail(change: Change, narration_id: int, cause: str, text: str) -> None:
    narration = _running(change, narration_id)
    narration.failure, narration.text = cause, text
    narration.save(update_fields=["failure", "text"])
    change.redraw(narration.parent.depth + 1)


def stop(change: Change, narration_id: int) -> Passage | None:
    narration = _running(change, narration_id)
    return _settle(change, narration, narration.text)


def interrupt(change: Change) -> None:
    """Before a head move: keep the words so far, but do not go to them."""
    if narration := change.running:
        _settle(change, narration, narration.text, read=False)


def keep(change: Change) -> Passage | None:
    """Take the words that arrived before a failure."""
    narration = _failed(change)
    return _settle(change, narration, narration.text)


def drop(change: Change) -> None:
    _end(change, _failed(change))


def _running(change: Change, narration_id: int) -> Narration:
    if change.running is None or change.running.pk != narration_id:
        raise Stale
    return change.running


def _failed(change: Change) -> Narration:
    if change.failed is None:
        raise Stale
    return change.failed


def _settle(
    change: Change, narration: Narration, text: str, *, read: bool = True
) -> Passage | None:
    _end(change, narration)
    change.redraw(narration.parent.depth + 1)
    if not text.strip():
        return None
    passage = Passage(kind=Kind.NARRATION, text=text)
    change.narrated = place(change, passage, narration.parent, narration.replaces, read=read)
    return passage


def _end(change: Change, narration: Narration) -> None:
    Narration.objects.filter(pk=narration.pk).delete()
    change.narration = None
