"""Storylines that are kept beside the current one, and discarding them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from stories.erasing import erase
from stories.history.change import Change, Refused
from stories.history.narrating import refuse_while_narrating
from stories.history.tree import BENEATH
from stories.models import Branch, LineStep, Narration, Passage, Picture, SavePoint
from stories.pictures import holders

# A storyline ends on the take that was last read, or else on the newest. If no take there was ever
# read, they were all cut short, and the line that was left ended just before them.
DESCRIBE = """
SELECT b.id, b.name, b.left_at || 'Z', substr(opening.text, 1, 200), substr(e.text, 1, 200),
    e.id, e.turn, COALESCE(resumed.depth, e.depth), COALESCE(resumed.turn, e.turn)
FROM json_each(%s) own CROSS JOIN stories_branch b ON b.id = CAST(own.key AS INTEGER)
JOIN stories_passage newest ON newest.id = (
    SELECT id FROM stories_passage WHERE branch_id = b.id AND depth = b.depth ORDER BY id DESC
)
LEFT JOIN stories_passage read ON read.id = (
    SELECT id FROM stories_passage WHERE parent_id = newest.parent_id AND last_read
)
JOIN stories_passage e ON e.id = IIF(read.branch_id = b.id, read.id, newest.id)
JOIN stories_passage tip ON tip.id = IIF(read.id, e.id, e.parent_id)
LEFT JOIN stories_passage resumed ON tip.read_depth >= own.value AND resumed.id = (
    SELECT id FROM stories_passage WHERE branch_id = b.id AND depth = tip.read_depth
)
JOIN stories_passage opening ON opening.id = COALESCE(
    (SELECT parent_id FROM stories_passage WHERE branch_id = b.id AND depth = own.value + 1), e.id
)
"""


class Storyline(NamedTuple):
    pk: int
    name: str
    left_at: datetime | None
    first_words: str
    last_words: str
    end_id: int
    last_turn: int
    # Where it was last read. A head that was undone to before the fork says nothing of this
    # storyline, so then it is the end.
    read_depth: int
    read_turn: int


def describe(first_depths: Mapping[int, int]) -> dict[int, Storyline]:
    """Kept storylines, each given by its branch and the depth at which that leaves the line."""
    if not first_depths:
        return {}
    with connection.cursor() as cursor:
        rows = cursor.execute(DESCRIBE, [json.dumps(first_depths)]).fetchall()
    return {
        pk: Storyline(pk, name, left_at and datetime.fromisoformat(left_at), *rest)
        for pk, name, left_at, *rest in rows
    }


def kept(story_id: int) -> QuerySet[Branch]:
    """Newest first."""
    reaches_end = LineStep.objects.filter(
        story=story_id, depth=OuterRef("depth"), passage__branch=OuterRef("pk")
    )
    return Branch.objects.filter(~Exists(reaches_end), story=story_id).order_by("-pk")


@dataclass(frozen=True)
class Loss:
    """All that goes with a discarded storyline: its own part, and whatever forked from that."""

    branch: Branch
    tops: list[Passage]  # Where it parts from what stays.
    passages: QuerySet[Passage]

    @property
    def turns(self) -> int:
        # Takes of a turn count as that one turn.
        return self.passages.values("branch", "turn").distinct().count()

    @property
    def forks(self) -> QuerySet[Branch]:
        return Branch.objects.filter(forked_from__in=self.passages)

    @property
    def save_points(self) -> QuerySet[SavePoint]:
        return SavePoint.objects.filter(passage__in=self.passages)

    @property
    def pictures(self) -> QuerySet[Picture]:
        return Picture.objects.filter(passage__in=self.passages)


def parting(branch: Branch) -> Passage:
    """The first passage of a kept storyline that is not on the line."""
    own = branch.passages.defer("text").order_by("depth", "pk")
    # Searched from the line, which has one row a depth however many takes the branch has.
    shared = (
        LineStep.objects.filter(
            Exists(own.filter(pk=OuterRef("pk"))),
            story=branch.story_id,
            depth__gte=Subquery(own.values("depth")[:1]),
            depth__lte=branch.depth,
        )
        .order_by("depth")
        .last()
    )
    first = own.filter(depth__gt=shared.depth).first() if shared else own.first()
    if first is None:
        raise Refused(_("That is the storyline you are reading."))
    # The line may hold a lone take beside the one that this storyline continues.
    if shared and first.parent_id != shared.pk:
        return own.get(children=first)
    return first


def described(branch: Branch) -> Storyline:
    return describe({branch.pk: parting(branch).depth})[branch.pk]


def loss_of(branch: Branch) -> Loss:
    """What discarding a kept storyline would remove."""
    first = parting(branch)
    takes = branch.passages.filter(depth=first.depth).defer("text")
    # Lone takes go with the storyline, unless the line runs through one of them.
    tops = [first] if takes.filter(step__isnull=False).exists() else list(takes)
    with connection.cursor() as cursor:
        cursor.execute(BENEATH, [json.dumps([top.pk for top in tops])])
        ids = json.dumps([pk for (pk,) in cursor.fetchall()])
    # One parameter, however many passages: SQLite limits their number.
    passages = Passage.objects.filter(pk__in=RawSQL("SELECT value FROM json_each(%s)", [ids]))
    return Loss(branch, tops, passages)


def discard(change: Change, branch: Branch) -> None:
    refuse_while_narrating(change)
    loss = loss_of(branch)
    parent = Passage.objects.get(children=loss.tops[0])
    holders.release(*loss.pictures.values_list("digest", flat=True))
    erase(loss.forks)
    erase(loss.passages)
    _close_ranks(parent)
    if end := branch.passages.order_by("-depth").first():
        Branch.objects.filter(pk=branch.pk).update(depth=end.depth, left_at=None, left_depth=None)
    else:
        Branch.objects.filter(pk=branch.pk).delete()
    change.narration = Narration.objects.filter(head=change.head).first()
    change.redraw(loss.tops[0].depth)


def _close_ranks(parent: Passage) -> None:
    """Number the takes that remain from 1, and see that one which was read leads on."""
    takes = parent.children.all()
    left = list(takes.order_by("take").values_list("pk", "take"))
    with connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE stories_passage SET take = %s WHERE id = %s",
            [(number, pk) for number, (pk, take) in enumerate(left, 1) if number != take],
        )
    if not left:
        Passage.objects.filter(pk=parent.pk).update(continued=False)
    elif not takes.filter(last_read=True).exists():
        takes.filter(pk=left[-1][0], parent__step__isnull=True).update(last_read=True)
