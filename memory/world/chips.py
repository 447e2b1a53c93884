"""What each passage changed, shown under it."""

import json
from collections.abc import Mapping, Sequence

from django.db import connection
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from memory.world import describing, events, recording, trackers
from memory.world.trackers import Tracker
from stories.models import Kind, Passage

MOST_CHIPS = 20  # An import may set hundreds of trackers in one turn.

RECORDS = """
    SELECT passage_id, events, suggestions, CASE WHEN instr(events || suggestions, '"tracker"')
        THEN (SELECT definitions FROM world_world WHERE story_id = %s) END
    FROM world_record WHERE passage_id IN (SELECT value FROM json_each(%s))
        AND (events != '[]' OR suggestions != '[]')
"""
CHIP = '<span class="chip" dir="auto">{}</span>'
OFFER = (
    '<button class="offer" data-command="world/suggestions/accept" data-target="{}" '
    'aria-label="{}"><span class="chip" dir="auto">{}</span></button>'
)


def under(passages: Sequence[Passage]) -> dict[int, SafeString]:
    """The change chips of each passage that has any, by its id."""
    # An adjustment's own text says what it changed.
    ids = [passage.pk for passage in passages if passage.kind != Kind.ADJUSTMENT]
    if not ids:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(RECORDS, [passages[0].story_id, json.dumps(ids)])
        rows = cursor.fetchall()
    return {
        pk: _chips(happened, offered, trackers.decode(definitions or "[]"))
        for pk, happened, offered, definitions in rows
    }


def _chips(happened: str, offered: str, known: Mapping[str, Tracker]) -> SafeString:
    texts = [text for event in events.decode(happened) if (text := describing.event(event, known))]
    offers = (
        (recording.mark_of(event), _("Accept the suggestion “%s”") % text, text)
        for event in events.decode(offered)
        if (text := describing.event(event, known))
    )
    chips = format_html_join("", CHIP, ((text,) for text in texts[:MOST_CHIPS]))
    return format_html("{}{}", chips, format_html_join("", OFFER, offers))
