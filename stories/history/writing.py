"""The ways a player adds to a story."""

from django.db import transaction
from django.utils.translation import gettext as _

from stories.history.change import Change, Refused
from stories.history.narrating import ask, make_way
from stories.history.placing import place
from stories.models import Branch, Head, Kind, LineStep, Passage, Story


@transaction.atomic
def begin(story: Story, opening: str = "") -> None:
    """Save a new story, with the player's opening if they wrote one."""
    story.save()
    branch = Branch.objects.create(story=story)
    root = Passage.objects.create(
        story=story, branch=branch, depth=0, turn=0, kind=Kind.ROOT, last_read=True
    )
    LineStep.objects.create(passage=root, story=story, depth=0)
    change = Change(Head(story=story, passage=root), None, story.owner)
    if opening.strip():
        _write(change, Kind.OPENING, opening, root)
    change.head.save()


def send(change: Change, kind: Kind, text: str) -> None:
    ask(change, _write(change, kind, text, change.head.passage))


def carry_on(change: Change) -> None:
    """Continue: the narrator goes on, or answers an input that has no reply."""
    ask(change, change.head.passage)


def adjust(change: Change, text: str) -> Passage:
    """Add a turn in which the player sets the world right."""
    return _write(change, Kind.ADJUSTMENT, text, change.head.passage)


def can_retry(passage: Passage) -> bool:
    return passage.kind not in (Kind.ROOT, Kind.ADJUSTMENT)


def retry(change: Change, passage: Passage) -> None:
    """Ask for another take of the turn that `passage` is in."""
    if not can_retry(passage):
        raise Refused(_("There is no narration here to retry."))
    if not passage.is_input:
        ask(change, change.line.at(passage.depth - 1), passage)
        return
    reply = change.line.passages(passage.depth + 1).first()
    ask(change, passage, reply if reply and reply.answers(passage) else None)


def retry_latest(change: Change) -> None:
    """Retry what just failed, which may be a Continue or an earlier turn; or the newest turn."""
    if failed := change.failed:
        ask(change, failed.parent, failed.replaces)
    else:
        retry(change, change.head.passage)


def rewrite(change: Change, passage: Passage, text: str) -> None:
    """Make new words another take. The old take keeps its future."""
    parent = change.line.at(passage.depth - 1)
    take = _write(change, Kind(passage.kind), text, parent, passage)
    if take.is_input:
        ask(change, take)


def _write(
    change: Change, kind: Kind, text: str, parent: Passage, replaces: Passage | None = None
) -> Passage:
    make_way(change)
    passage = Passage(kind=kind, text=text, author=change.author)
    if replaces and replaces.is_input:  # It is still that player's character who makes the move.
        passage.author_id, passage.made_by = replaces.author_id, replaces.made_by
        passage.made_as_id = replaces.made_as_id
    return place(change, passage, parent, replaces)
