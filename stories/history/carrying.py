"""Writing and reading a whole tree at once. Its parts name each other by position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from stories import bulk
from stories.history.switch import index_from
from stories.models import Branch, Character, Head, Kind, Passage, Story, Wording
from stories.models.tree import INPUTS

# Many passages in one value, since each row fetched means queueing for the GIL again. Even 150 of
# the longest, with every character escaped, are within SQLite's limit of a gigabyte.
NEXT_ROWS = """
SELECT CAST(json_group_array(json_array(
    id, parent_id, branch_id, kind, text, last_read, read_depth, created_at || 'Z',
    author_id, made_by, made_as_id
)) AS BLOB)
FROM (SELECT * FROM stories_passage WHERE story_id = %s AND id > %s ORDER BY id LIMIT 150)
"""


class EarlierWording(Protocol):
    text: str
    replaced_at: datetime | None


class Node(Protocol):
    parent: int | None
    text: str
    branch: int
    last_read: bool
    by_player: bool
    player: str
    character: int | None
    read_depth: int | None
    created_at: datetime | None

    @property
    def kind(self) -> str: ...
    @property
    def earlier(self) -> Sequence[EarlierWording]: ...


class Run(Protocol):
    name: str
    left_at: datetime | None
    left_depth: int | None


class Place(NamedTuple):
    """All that follows from where a passage stands. `Passage.follow` works it out for one."""

    depth: int
    turn: int
    extent: int
    take: int


@dataclass(frozen=True)
class Planted:
    first_id: int  # The root's. The other passages follow in order.
    places: list[Place]


class Row(msgspec.Struct, array_like=True, gc=False):
    """A passage as `NEXT_ROWS` gives it."""

    id: int
    parent_id: int | None
    branch_id: int
    kind: Any
    text: str
    last_read: bool
    read_depth: int | None
    created_at: datetime
    author_id: int | None
    made_by: str
    made_as_id: int | None


_rows = msgspec.json.Decoder(list[Row], strict=False)


@transaction.atomic
def plant(
    story: Story,
    nodes: Sequence[Node],
    runs: Sequence[Run],
    head: int,
    characters: Sequence[Character] = (),
) -> Planted:
    """Save a new story with a sound tree: the root first, and each parent before its takes."""
    story.save()
    Character.objects.bulk_create(characters)
    places, takes = _places(nodes)
    first, first_branch = bulk.next_id(Passage), bulk.next_id(Branch)
    now = timezone.now()

    forks: dict[int, int | None] = {}
    ends: dict[int, int] = {}
    for node, place in zip(nodes, places, strict=True):
        forks.setdefault(node.branch, None if node.parent is None else first + node.parent)
        ends[node.branch] = max(place.depth, ends.get(node.branch, 0))

    def branches() -> Iterator[tuple[object, ...]]:
        for at, run in enumerate(runs):
            left = (run.left_at and bulk.stamp(run.left_at), run.left_depth)
            yield first_branch + at, story.pk, forks[at], ends[at], run.name, *left

    def passages() -> Iterator[tuple[object, ...]]:
        story_id, owner_id, undated = story.pk, story.owner_id, bulk.stamp(now)
        for at, node in enumerate(nodes):
            yield (
                *(first + at, story_id, None if node.parent is None else first + node.parent),
                *(first_branch + node.branch, *places[at], takes[at] > 0),
                *(node.last_read, node.read_depth, node.kind),
                *(owner_id if node.by_player and not node.player else None, node.player),
                None if node.character is None else characters[node.character].pk,
                bulk.stamp(node.created_at) if node.created_at else undated,
                *(len(node.earlier) + 1, node.text),
            )

    wordings = (
        (first + at, number, bulk.stamp(wording.replaced_at or now), wording.text)
        for at, node in enumerate(nodes)
        for number, wording in enumerate(node.earlier, 1)
    )
    bulk.insert(Branch, "id story_id forked_from_id depth name left_at left_depth", branches())
    bulk.insert(
        Passage,
        "id story_id parent_id branch_id depth turn extent take continued "
        "last_read read_depth kind author_id made_by made_as_id created_at wording text",
        passages(),
    )
    bulk.insert(Wording, "passage_id number replaced_at text", wordings)
    index_from(story.pk, first, 0)
    Head.objects.create(story=story, passage_id=first + head)
    return Planted(first, places)


def _places(nodes: Sequence[Node]) -> tuple[list[Place], list[int]]:
    """With them, how many takes follow each passage."""
    places, takes = [Place(0, 0, 0, 1)], [0] * len(nodes)
    narration, inputs = Kind.NARRATION.value, {kind.value for kind in INPUTS}
    for node in nodes[1:]:
        parent = node.parent or 0
        depth, turn, extent, _ = places[parent]
        answers = node.kind == narration and nodes[parent].kind in inputs
        first_worded = node.earlier[0].text if node.earlier else node.text
        takes[parent] += 1
        extent += len(first_worded.encode())
        places.append(Place(depth + 1, turn + (not answers), extent, takes[parent]))
    return places, takes


def passage_rows(story_id: int) -> list[Row]:
    """Every passage, in the order that `plant` takes."""
    rows: list[Row] = []
    with connection.cursor() as cursor:
        while True:
            (found,) = cursor.execute(NEXT_ROWS, [story_id, rows[-1].id if rows else 0]).fetchone()
            if not (batch := _rows.decode(found)):
                return rows
            rows += batch
