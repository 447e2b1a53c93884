"""Reading down the tree, on every storyline. It sees past the head, so it is never for a prompt."""

import json

from django.db.models.expressions import RawSQL

from stories.models import Passage

BENEATH = """
WITH RECURSIVE beneath(id) AS (
    SELECT value FROM json_each(%s)
    UNION ALL
    SELECT p.id FROM beneath JOIN stories_passage p ON p.parent_id = beneath.id
)
SELECT id FROM beneath
"""


def beneath(*tops: Passage) -> RawSQL:
    """For an `__in` filter: the ids of these passages and of all that follows from them."""
    return RawSQL(BENEATH, [json.dumps([top.pk for top in tops])])
