"""The part of the prompt that stands for all that lies before the window.

A change to it costs a re-read of the whole prompt. So it draws only on summaries of story that has
begun to leave the window: those that are made as the story is played change nothing until it moves.
"""

from django.db import connection
from django.utils.translation import gettext as _

from memory.scene import Choice, Cost, Note, Start
from memory.summaries import fitting
from memory.summaries.chores import GROUP
from memory.summaries.models import Summary
from stories.history.line import Line

BYTES_A_TOKEN = 3.5
STEP = 0.75
COLUMNS = "id, anchor_id, is_rollup, first_depth, depth, first_turn, turn, flagged, version, text"


def story_so_far(line: Line, start: Start, budget: int, cost: Cost) -> Choice:
    """Summaries of what lies before the window. A gap in them is named in `left_out`."""
    last = start.depth - (start.tail is None)  # The deepest passage that is not wholly in view.
    rows = _newest(line, last)
    rollup = rows[0] if rows and rows[0].is_rollup else None
    told = rollup.depth if rollup else 0
    after = [row for row in rows if not row.is_rollup and row.depth > told]

    texts = _fitted([row.text if row else "" for row in (rollup, *after)], budget, cost)
    choice, reached, turn = Choice(), 0, 0
    for row, text in zip((rollup, *after), texts, strict=True):
        if row is None:
            continue
        if row.first_depth > reached + 1:
            choice.left_out.append(_gap(turn + 1, row.first_turn - 1))
        (choice.chosen if text else choice.left_out).append(_note(row, text))
        reached, turn = row.depth, row.turn
    if reached < last:
        choice.left_out.append(_gap(turn + 1, None))
    return choice


def _fitted(whole: list[str], budget: int, cost: Cost) -> list[str]:
    """Cut by bytes, and in large steps, since `cost` is recalibrated a little on every turn."""
    size = int(budget * BYTES_A_TOKEN)
    while True:
        texts = fitting.share(whole, size, lambda text: len(text.encode()))
        if size == 0 or sum(cost(text) + 1 for text in texts if text) <= budget:
            return texts
        size = int(size * STEP)


def _newest(line: Line, last: int) -> list[Summary]:
    """Oldest first: the last roll-up before the window, and the last stretches that start there.

    An edited roll-up that ends inside the window comes too, since an import may have no other.
    In SQL because this runs on every Send, and the ORM would take several times as long.
    """
    holds, on_line = line.holds_sql("m.anchor_id")
    rows = f"SELECT {COLUMNS} FROM summaries_summary m WHERE story_id = %s AND {holds}"
    scopes = (
        "is_rollup AND depth <= %s AND text != '' ORDER BY depth DESC LIMIT 1",
        "is_rollup AND depth > %s AND edited AND text != '' ORDER BY depth LIMIT 1",
        f"NOT is_rollup AND depth <= %s ORDER BY depth DESC LIMIT {GROUP}",
        "NOT is_rollup AND depth > %s ORDER BY depth LIMIT 1",
    )
    with connection.cursor() as cursor:
        cursor.execute(
            " UNION ALL ".join(f"SELECT * FROM ({rows} AND {scope})" for scope in scopes),
            [line.story_id, *on_line, last] * len(scopes),
        )
        names = COLUMNS.split(", ")
        found = [Summary(**dict(zip(names, row, strict=True))) for row in cursor.fetchall()]
    begun = (row for row in found if row.first_depth <= last)
    return sorted(begun, key=lambda row: (not row.is_rollup, row.depth))


def _note(row: Summary, text: str) -> Note:
    if not row.text:
        why = _("It has no text. Write or rebuild it in the Memory panel.")
    elif not text:
        why = _("There is no room for it.")
    elif row.flagged:
        why = _("It may be out of date. Rebuild it in the Memory panel.")
    elif text != row.text.strip():
        why = _("These turns have left the window. It is shortened to fit.")
    else:
        why = _("These turns have left the window.")
    key, label = f"summary:{row.pk}.{row.version}", _label(row.first_turn, row.turn)
    return Note(key, label, text or row.text, why, passage_id=row.anchor_id, depth=row.depth)


def _gap(first: int, last: int | None) -> Note:
    why = _("It has not been made, or rolled up, yet. Recall still searches these turns.")
    return Note(f"summary:gap.{first}", _label(first, last), "", why)


def _label(first: int, last: int | None) -> str:
    if last is None:
        return _("Summary from turn %(first)d to the window") % {"first": first}
    return _("Summary of turns %(first)d to %(last)d") % {"first": first, "last": last}
