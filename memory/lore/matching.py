"""Which cards a text calls up."""

import json
from collections.abc import Sequence
from itertools import pairwise

from django.db import connection
from django.db.models import QuerySet

from memory import words
from memory.lore.models import Card, Logic, Trigger
from stories.prepared import prepared

MOST_CARDS = 200  # Far more than a prompt could take.

CALLED_UP = """
    SELECT c.id, c.priority, c.logic, c.secondary_keys, group_concat(t.phrase, char(10))
    FROM lore_trigger t CROSS JOIN lore_card c ON c.id = t.card_id
    WHERE t.story_id = %s AND t.lead IN (SELECT value FROM json_each(%s)) AND instr(%s, t.phrase)
    GROUP BY c.id ORDER BY c.priority DESC, c.id LIMIT %s
"""


def called_up(story_id: int, texts: Sequence[str]) -> dict[int, tuple[str, int]]:
    """For each card's id, the key that matched and the index of the first text that holds it.

    The texts come newest first. So do the cards, after their priority.
    """
    if not _any_trigger(story_id):
        return {}
    split = [words.split(text) for text in texts]
    phrases = [words.phrase(text) for text in split]
    everything = "\n".join(phrases)
    leads = {lead for text in split for lead in (*text, *map(" ".join, pairwise(text)))}
    with connection.cursor() as cursor:
        cursor.execute(CALLED_UP, [story_id, json.dumps(list(leads)), everything, MOST_CARDS])
        rows = cursor.fetchall()
    found = []
    for card_id, priority, logic, secondary_keys, keys in rows:
        if _allows(logic, json.loads(secondary_keys), everything):
            place, key = min(
                (place, key)
                for key in keys.split("\n")
                for place, phrase in enumerate(phrases)
                if key in phrase
            )
            found.append((-priority, place, card_id, key))
    return {card_id: (key, place) for _, place, card_id, key in sorted(found)}


@prepared
def _any_trigger(story_id: int) -> QuerySet[Trigger, int]:
    return Trigger.objects.filter(story=story_id).values_list("pk", flat=True)[:1]


def as_typed(card: Card, phrase: str) -> str:
    """The card's own spelling of a key that matched."""
    return next((key for key in card.keys if words.phrase(words.split(key)) == phrase), card.title)


def _allows(logic: str, secondary_keys: list[str], text: str) -> bool:
    present = [words.phrase(key) in text for key in map(words.split, secondary_keys) if key]
    rules: dict[str, bool] = {
        Logic.ANY: any(present),
        Logic.ALL: all(present),
        Logic.NONE: not any(present),
        Logic.NOT_ALL: not all(present),
    }
    return not present or rules[logic]
