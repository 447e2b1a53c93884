"""Finding passages, in one story or in all that a member may read."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from stories.history.line import Line, snapshot
from stories.letters import composed
from stories.models import Story
from stories.models.tree import INPUTS
from stories.prepared import prepared
from storyteller.search import index, marking
from storyteller.search.query import Query, Span

PAGE = 20  # Passages, in one story.
STORIES_A_PAGE = 8
HITS_A_STORY = 3
LARGEST_BATCH = 512

# The line comes first, so that a passage which is off it is not even read.
_PASSAGES = """
SELECT p.id, p.turn, p.kind, p.depth, step.depth IS NOT NULL,
    NOT p.continued AND above.depth IS NOT NULL, branch.name, p.text
FROM json_each(%s) wanted LEFT JOIN stories_linestep step ON step.passage_id = wanted.value
CROSS JOIN stories_passage p ON p.id = wanted.value
JOIN stories_branch branch ON branch.id = p.branch_id
LEFT JOIN stories_linestep above ON above.passage_id = p.parent_id
WHERE +p.story_id = %s AND p.depth > 0 AND (%s OR step.depth <= %s) ORDER BY wanted.key
"""


class Shelved(NamedTuple):
    """A story, and where its head is."""

    pk: int
    title: str
    cover: str
    language: str
    may_play: bool
    head_id: int
    depth: int


@dataclass(frozen=True)
class Hit:
    pk: int
    turn: int
    is_input: bool
    elsewhere: str  # Where it is, unless that is the story as far as the head.
    text: str
    spans: list[Span]

    @property
    def snippet(self) -> SafeString:
        return marking.snippet(self.text, self.spans)


@dataclass(frozen=True)
class Found:
    story: Shelved
    hits: list[Hit]
    has_more: bool


def in_story(
    member_id: int,
    story_id: int,
    query: Query,
    *,
    everywhere: bool = False,
    oldest_first: bool = False,
    after: int | None = None,
) -> Found | None:
    """A page of passages, going on from the one whose id is `after`."""
    index.catch_up(index.entries(story_id))
    with snapshot():
        for story in map(Shelved._make, _story(member_id, story_id)):
            everywhere &= story.may_play
            # Along a line, ids rise with depth.
            first, last = 0, index.LAST_ID if everywhere else story.head_id
            if after is not None:
                first, last = (after + 1, last) if oldest_first else (0, min(after - 1, last))
            within = index.entries(story_id, first, last)
            line = None if everywhere else Line(story_id, story.depth)
            ids = index.matching(query.match, within, line, newest_first=not oldest_first)
            with closing(ids):
                return _first(story, ids, query, everywhere, PAGE)
    return None


def in_library(
    member_id: int, query: Query, *, everywhere: bool = False, start: int = 0
) -> tuple[list[Found], int | None]:
    """A page of stories, the last played first, and the `start` of the next page."""
    index.catch_up()
    page: list[Found] = []
    with snapshot():
        entries = index.all_matching(query.match)
        shelf = _shelf(member_id) if entries else []
        for place, story_id in enumerate(shelf[start:], start):
            first, last = index.entries(story_id)
            places = range(bisect_left(entries, first), bisect_right(entries, last))
            if not places:
                continue
            story = Shelved(*_story(member_id, story_id)[0])
            ids = (entries[at] - first for at in reversed(places))
            found = _first(story, ids, query, everywhere and story.may_play, HITS_A_STORY)
            if found.hits and len(page) == STORIES_A_PAGE:
                return page, place
            if found.hits:
                page.append(found)
    return page, None


def passage(line: Line, passage_id: int, query: Query, *, everywhere: bool) -> Hit | None:
    """If it may be shown, whether or not it matches."""
    for *facts, text in _rows(line, [passage_id], everywhere):
        return _hit(line, facts, text := composed(text), query.spans(text))
    return None


def _first(story: Shelved, ids: Iterable[int], query: Query, everywhere: bool, count: int) -> Found:
    line = Line(story.pk, story.depth)
    hits = list(islice(_matches(line, iter(ids), query, everywhere, count + 1), count + 1))
    return Found(story, hits[:count], len(hits) > count)


def _matches(
    line: Line, ids: Iterator[int], query: Query, everywhere: bool, size: int
) -> Iterator[Hit]:
    """The index only offers candidates. Their place and their text decide."""
    while batch := list(islice(ids, size)):
        for *facts, text in _rows(line, batch, everywhere):
            if spans := query.spans(text := composed(text)):
                yield _hit(line, facts, text, spans)
        size = min(size * 2, LARGEST_BATCH)


def _rows(line: Line, ids: list[int], everywhere: bool) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(_PASSAGES, [json.dumps(ids), line.story_id, everywhere, line.depth])
        return list(cursor.fetchall())


def _hit(line: Line, facts: list[Any], text: str, spans: list[Span]) -> Hit:
    pk, turn, kind, depth, is_on_line, is_lone_take, storyline = facts
    if is_on_line:
        elsewhere = _("Undone") if depth > line.depth else ""
    elif is_lone_take:
        elsewhere = _("Another take")
    elif storyline:
        elsewhere = _("Kept storyline: %(name)s") % {"name": storyline}
    else:
        elsewhere = _("Kept storyline")
    return Hit(pk, turn, kind in INPUTS, elsewhere, text, spans)


@prepared
def _story(member_id: int, story_id: int) -> QuerySet[Story, Any]:
    stories: Any = Story.objects.readable_by(User(pk=member_id)).filter(pk=story_id)
    head = ("head__passage", "head__passage__depth")
    columns = ("pk", "title", "cover", "language", "may_play", *head)
    rows: QuerySet[Story, Any] = stories.values_list(*columns)
    return rows


@prepared
def _shelf(member_id: int) -> QuerySet[Story, int]:
    stories = Story.objects.readable_by(User(pk=member_id))
    return stories.order_by("-head__played_at", "-pk").values_list("pk", flat=True)
