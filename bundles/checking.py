"""All that must be true of a document before a row of it is written."""

from collections.abc import Iterable, Iterator

import msgspec
from django.utils.translation import gettext as _

from bundles.document import INPUTS, MOST_KEYS_IN_ALL, ROOT, BadFile, Lore, Scenario, Story
from memory.world.trackers import Tracker


def check[Checked: Story | Scenario | Lore](content: Checked) -> Checked:
    """Raises `BadFile`. Use the copy that it returns."""
    try:
        content = msgspec.msgpack.decode(msgspec.msgpack.encode(content), type=type(content))
    except (msgspec.ValidationError, OverflowError) as error:
        raise BadFile(f"{error}.") from error
    except UnicodeEncodeError as error:
        raise BadFile(_("It holds half of a character.")) from error
    cards = content.cards if isinstance(content, Lore) else content.lore
    if sum(len(card.keys) for card in cards) > MOST_KEYS_IN_ALL:
        raise BadFile(_("It has more than %(most)s keys.") % {"most": MOST_KEYS_IN_ALL}, "lore")
    if isinstance(content, Scenario):
        _trackers(content.trackers, "trackers")
    elif isinstance(content, Story):
        depths = _tree(content)
        _branches(content, depths)
        _head(content)
        _characters(content)
        _cast(content)
        _anchors(content, depths)
        _trackers(content.world.trackers, "world.trackers")
    return content


def _tree(story: Story) -> list[int]:
    """Returns each passage's depth."""
    passages = story.passages
    root = passages[ROOT] if passages else None
    if not root or (root.id, root.parent, root.kind, root.branch) != (ROOT, None, "root", 0):
        raise BadFile(_("The first passage must be the root, on branch 0."), "passages[0]")
    depths, read = [0], set()
    for position in range(1, len(passages)):
        passage = passages[position]
        parent, cause = passage.parent, ""
        if passage.id != position:
            cause = _("Its id is %(id)s: a passage is missing, repeated or out of order.")
        elif parent is None or passage.kind == "root":
            cause = _("Only the first passage may be a root.")
        elif parent >= len(passages):
            cause = _("Its parent, %(parent)s, is missing.")
        elif parent >= position:
            cause = _("Its parent, %(parent)s, does not come before it, which could make a cycle.")
        elif passage.last_read and parent in read:
            cause = _("Another take under passage %(parent)s is already marked as last read.")
        else:
            depths.append(depths[parent] + 1)
            if passage.last_read:
                read.add(parent)
        if cause:
            raise BadFile(cause % {"id": passage.id, "parent": parent}, f"passages[{position}]")
    return depths


def _branches(story: Story, depths: list[int]) -> None:
    """A branch is one run: its passages at each depth are takes of one another."""
    passages = story.passages
    runs: dict[int, tuple[int, list[int | None]]] = {}  # First depth, and the parent at each depth.
    for passage, depth in zip(passages, depths, strict=True):
        if passage.branch >= len(story.branches):
            cause = _("Its branch, %(branch)s, is missing.") % {"branch": passage.branch}
            raise BadFile(cause, f"passages[{passage.id}]")
        if passage.branch not in runs:
            runs[passage.branch] = (depth, [passage.parent])
        first, parents = runs[passage.branch]
        step = depth - first
        if step == len(parents) and passages[passage.parent or ROOT].branch == passage.branch:
            parents.append(passage.parent)
        if not (0 <= step < len(parents) and parents[step] == passage.parent):
            cause = _("It does not follow on from the rest of its branch.")
            raise BadFile(cause, f"passages[{passage.id}]")
    for number, branch in enumerate(story.branches):
        if number not in runs:
            raise BadFile(_("It has no passages."), f"branches[{number}]")
        if (branch.left_at is None) != (branch.left_depth is None):
            raise BadFile(_("A departure mark needs a time and a depth."), f"branches[{number}]")


def _head(story: Story) -> None:
    if story.head >= len(story.passages):
        cause = _("It is past the end of the story, whose last passage is %(last)s.")
        raise BadFile(cause % {"last": len(story.passages) - 1}, "head")
    for passage in story.transcript():
        if not passage.last_read:
            cause = _("It is off the line: passage %(id)s is not marked as last read.")
            raise BadFile(cause % {"id": passage.id}, "head")
    if story.passages[story.head].kind in INPUTS and any(
        p.parent == story.head and p.last_read and p.kind == "narration" for p in story.passages
    ):
        raise BadFile(_("It rests between an input and its reply."), "head")


def _characters(story: Story) -> None:
    for position in [at for at, each in enumerate(story.characters) if not each.player][1:]:
        raise BadFile(_("Only one character may have no player."), f"characters[{position}]")
    for passage in story.passages:
        if passage.character is not None and passage.character >= len(story.characters):
            cause = _("Its character, %(character)s, is missing.")
            raise BadFile(cause % {"character": passage.character}, f"passages[{passage.id}]")


def _cast(story: Story) -> None:
    for position, someone in enumerate(story.cast):
        if someone.character is not None and someone.character >= len(story.characters):
            cause = _("Its character, %(character)s, is missing.")
            raise BadFile(cause % {"character": someone.character}, f"cast[{position}]")
    personas = (someone.is_persona or object() for someone in story.cast)
    played = (object() if one.character is None else one.character for one in story.cast)
    for position in (*_repeats(personas), *_repeats(played)):
        raise BadFile(_("Another of the cast is the same character."), f"cast[{position}]")


def _anchors(story: Story, depths: list[int]) -> None:
    anchored = {
        "save_points": [point.passage for point in story.save_points],
        "pictures": [picture.passage for picture in story.pictures],
        "memories": [memory.passage or ROOT for memory in story.memories],
        "summaries": [summary.passage for summary in story.summaries],
    }
    once_a_passage = {
        "world.records": [record.passage for record in story.world.records],
        "direction.answers": [answer.passage for answer in story.direction.answers],
        "direction.suggestions": [offer.passage for offer in story.direction.suggestions],
    }
    for name, anchors in (anchored | once_a_passage).items():
        for position, anchor in enumerate(anchors):
            if anchor >= len(depths):
                cause = _("Its passage, %(id)s, is missing.") % {"id": anchor}
                raise BadFile(cause, f"{name}[{position}]")
    summaries = [(summary.passage, summary.is_rollup) for summary in story.summaries]
    unique: dict[str, Iterable[object]] = {**once_a_passage, "summaries": summaries}
    for name, keys in unique.items():
        for position in _repeats(keys):
            raise BadFile(_("Its passage already has one."), f"{name}[{position}]")
    for position, summary in enumerate(story.summaries):
        if summary.first_depth > depths[summary.passage]:
            raise BadFile(_("It begins after its passage."), f"summaries[{position}]")


def _trackers(trackers: Iterable[Tracker], name: str) -> None:
    for position in _repeats(tracker.key for tracker in trackers):
        raise BadFile(_("Another tracker has the same key."), f"{name}[{position}]")


def _repeats(keys: Iterable[object]) -> Iterator[int]:
    seen = set()
    for position, key in enumerate(keys):
        if key in seen:
            yield position
        seen.add(key)
