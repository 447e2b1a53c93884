"""Changing which line is current. Only the part that differs is rewritten."""

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from stories.history import line
from stories.models import LineStep, Passage

# The target and its ancestors, as far up as the line.
ABOVE = """
WITH RECURSIVE above(id, parent_id, depth, last_read) AS (
    SELECT id, parent_id, depth, last_read FROM stories_passage WHERE id = %s
    UNION ALL
    SELECT p.id, p.parent_id, p.depth, p.last_read
    FROM above JOIN stories_passage p ON p.id = above.parent_id
    WHERE NOT EXISTS (SELECT 1 FROM stories_linestep WHERE passage_id = p.id)
)
SELECT id, parent_id, depth, last_read FROM above
"""

FOLLOW_LAST_READ = """
WITH RECURSIVE below(id, depth) AS (
    SELECT id, depth FROM stories_passage WHERE id = %s
    UNION ALL
    SELECT p.id, p.depth FROM below JOIN stories_passage p ON p.parent_id = below.id AND p.last_read
)
INSERT INTO stories_linestep (passage_id, story_id, depth) SELECT id, %s, depth FROM below
"""

SPANS = """
SELECT p.branch_id, MIN(s.depth), MAX(s.depth)
FROM stories_linestep s JOIN stories_passage p ON p.id = s.passage_id
WHERE s.story_id = %s AND s.depth >= %s GROUP BY p.branch_id
"""

Spans = dict[int, tuple[int, int]]  # For each branch, its first and last depth on the line.


def switch_line(target: Passage, head_depth: int) -> int:
    """Run the line through a passage that is off it. Returns the first depth that differs."""
    story_id = target.story_id
    Passage.objects.filter(pk=line.tip(story_id).pk).update(read_depth=head_depth)
    with connection.cursor() as cursor:
        above = cursor.execute(ABOVE, [target.pk]).fetchall()
        unread = [(pk, parent) for pk, parent, _, last_read in above if not last_read]
        cursor.executemany(
            "UPDATE stories_passage SET last_read = 0 WHERE parent_id = %s AND last_read",
            [(parent,) for _, parent in unread],
        )
        cursor.executemany(
            "UPDATE stories_passage SET last_read = 1 WHERE id = %s", [(pk,) for pk, _ in unread]
        )
        first, _, depth, _ = min(above, key=lambda row: row[2])
        before = _spans(cursor, story_id, depth)
        index_from(story_id, first, depth)
        _mark_departures(cursor, before, _spans(cursor, story_id, depth))
    return int(depth)


def index_from(story_id: int, passage_id: int, depth: int) -> None:
    """Rewrite the line from one passage down, by the last-read marks."""
    LineStep.objects.filter(story=story_id, depth__gte=depth).delete()
    with connection.cursor() as cursor:
        cursor.execute(FOLLOW_LAST_READ, [passage_id, story_id])


def _spans(cursor: CursorWrapper, story_id: int, depth: int) -> Spans:
    return {pk: (first, last) for pk, first, last in cursor.execute(SPANS, [story_id, depth])}


def _mark_departures(cursor: CursorWrapper, before: Spans, after: Spans) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    cursor.executemany(
        "UPDATE stories_branch SET left_at = NULL, left_depth = NULL "
        "WHERE id = %s AND left_depth < %s",
        [(pk, last) for pk, (_, last) in after.items()],
    )
    left = []
    for pk, (first, last) in before.items():
        reach = after[pk][1] if pk in after else first - 1
        if reach < last:
            left.append((now, reach, pk, reach))
    cursor.executemany(
        "UPDATE stories_branch SET left_at = %s, left_depth = %s "
        "WHERE id = %s AND (left_depth IS NULL OR left_depth > %s)",
        left,
    )
