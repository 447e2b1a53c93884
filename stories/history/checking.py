"""Checking a story against its parents and last-read marks, which all the rest follows from."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import F

from stories.history.carrying import Place
from stories.history.change import changing
from stories.history.head import move_head
from stories.history.switch import index_from
from stories.models import Branch, Head, Kind, LineStep, SavePoint
from stories.models.tree import INPUTS

PASSAGES = """
SELECT p.id, p.parent_id, p.branch_id, p.kind, p.last_read + 0, p.continued + 0,
    length(CAST(coalesce(w.text, p.text) AS BLOB)), p.depth, p.turn, p.extent, p.take
FROM stories_passage p LEFT JOIN stories_wording w ON w.passage_id = p.id AND w.number = 1
WHERE p.story_id = %s ORDER BY p.id
"""


class Fault(NamedTuple):
    what: str
    is_derived: bool = True  # So that `rebuild` mends it.


class Broken(Exception):
    """The tree itself is wrong, so nothing can be worked out from it."""


@dataclass
class Survey:
    """What the tree says should be stored. Passages and branches are named by id."""

    line: list[int] = field(default_factory=list)
    replies: set[int] = field(default_factory=set)
    misplaced: dict[int, tuple[int, int, int]] = field(default_factory=dict)
    misnumbered: dict[int, int] = field(default_factory=dict)
    mismarked: dict[int, bool] = field(default_factory=dict)
    branches: dict[int, tuple[int | None, int]] = field(default_factory=dict)  # Fork and depth.


def faults(story_id: int) -> list[Fault]:
    """One pass over the story. Call it in a snapshot, if the story may be in play."""
    try:
        right = _survey(story_id)
    except Broken as error:
        return [Fault(str(error), is_derived=False)]
    steps = LineStep.objects.filter(story=story_id).order_by("depth").values_list("depth", "pk")
    head = Head.objects.filter(pk=story_id).values_list("passage", flat=True).first()
    from_head = right.line[right.line.index(head) :] if head in right.line else []
    strays = SavePoint.objects.filter(story=story_id).exclude(passage__story=story_id)
    found = {
        Fault("passages have the wrong depth, turn or extent"): right.misplaced,
        Fault("takes are numbered wrongly"): right.misnumbered,
        Fault("passages are wrong about having a continuation"): right.mismarked,
        Fault("storylines have the wrong start or end"): _stored(story_id) != right.branches,
        Fault("the line index is wrong"): list(steps) != list(enumerate(right.line)),
        Fault("the head is not on the line"): not from_head,
        Fault("the head is inside a turn"): right.replies.intersection(from_head[1:2]),
        Fault("a save point is in another story", is_derived=False): strays.exists(),
    }
    return [fault for fault, is_so in found.items() if is_so]


@transaction.atomic
def rebuild(story_id: int) -> None:
    """Store what the tree says. The head stays where it is, and the line is run through it."""
    right = _survey(story_id)
    with connection.cursor() as cursor:
        for columns, rows in (
            ("depth = %s, turn = %s, extent = %s", [(*v, k) for k, v in right.misplaced.items()]),
            ("continued = %s", [(value, pk) for pk, value in right.mismarked.items()]),
            # Out of each other's way first, since no two siblings may share a number.
            ("take = %s", [(2**40 + pk, pk) for pk in right.misnumbered]),
            ("take = %s", [(take, pk) for pk, take in right.misnumbered.items()]),
        ):
            cursor.executemany(f"UPDATE stories_passage SET {columns} WHERE id = %s", rows)
    for pk, stored in _stored(story_id).items():
        if pk not in right.branches:
            Branch.objects.filter(pk=pk).delete()
        elif stored != right.branches[pk]:
            fork, depth = right.branches[pk]
            Branch.objects.filter(pk=pk).update(forked_from=fork, depth=depth)
    LineStep.objects.filter(passage__story=story_id).delete()
    index_from(story_id, right.line[0], 0)
    if not Head.objects.filter(pk=story_id, passage__story=story_id).update(
        version=F("version") + 1
    ):
        Head.objects.update_or_create(story_id=story_id, defaults={"passage_id": right.line[-1]})
    with changing(story_id) as change:
        move_head(change, change.head.passage)


def _stored(story_id: int) -> dict[int, tuple[int | None, int]]:
    rows = Branch.objects.filter(story=story_id).values_list("pk", "forked_from", "depth")
    return {pk: (fork, depth) for pk, fork, depth in rows}


def _survey(story_id: int) -> Survey:
    right, branches = Survey(), _stored(story_id)
    places: dict[int, Place] = {}
    takes: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    inputs, continued = set(), set()
    with connection.cursor() as cursor:
        cursor.execute(PASSAGES, [story_id])
        for pk, parent, branch, kind, last_read, is_continued, size, *stored, take in cursor:
            if branch not in branches:
                raise Broken(f"passage {pk} is in none of its storylines")
            # A parent is always the older, which also rules out a loop.
            if parent in places:
                above = places[parent]
                if answers := kind == Kind.NARRATION and parent in inputs:
                    right.replies.add(pk)
                place = Place(
                    above.depth + 1, above.turn + (not answers), above.extent + size, take
                )
                takes[parent].append((take, pk))
            elif parent is None and not places and kind == Kind.ROOT:
                place = Place(0, 0, 0, take)
            else:
                raise Broken(f"passage {pk} has lost what came before it")
            places[pk] = place
            if parent is None or (last_read and parent == right.line[-1]):
                right.line.append(pk)
            if place[:3] != tuple(stored):
                right.misplaced[pk] = place[:3]
            if kind in INPUTS:
                inputs.add(pk)
            if is_continued:
                continued.add(pk)
            fork, depth = right.branches.get(branch, (parent, 0))
            right.branches[branch] = fork, max(depth, place.depth)
    if not places:
        raise Broken("it has no passages")
    right.mismarked = {pk: pk in takes for pk in continued ^ takes.keys()}
    for siblings in takes.values():
        ranked = enumerate(sorted(siblings), 1)
        right.misnumbered |= {pk: number for number, (take, pk) in ranked if take != number}
    return right
