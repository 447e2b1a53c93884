"""Storing and finding cards."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from memory import words
from memory.lore.models import Card, Trigger
from stories.letters import fold
from stories.models import Story

# All that a card is, for a scenario or a bundle to hold. `Card(**stored(card))` is a copy.
FIELDS = (
    *("title", "kind", "keys", "text", "notes"),
    *("enabled", "always_on", "priority", "secondary_keys", "logic"),
)
SEARCH_TERMS = 10


def stored(card: Card) -> dict[str, Any]:
    return {name: getattr(card, name) for name in FIELDS}


@transaction.atomic
def add(story: Story, cards: Iterable[Card]) -> list[Card]:
    """Give the story these new cards, in bulk."""
    added = list(cards)
    for card in added:
        card.story = story
        _make_findable(card)
    Card.objects.bulk_create(added)
    Trigger.objects.bulk_create(trigger for card in added for trigger in _triggers(card))
    return added


@transaction.atomic
def save(card: Card) -> None:
    """The new version takes what the narrator was told of the old one out of the prompt."""
    card.version += 1
    _make_findable(card)
    card.save()
    card.triggers.all().delete()
    Trigger.objects.bulk_create(_triggers(card))


def search(story: Story, query: str) -> QuerySet[Card]:
    """The cards that hold every term of the query, in any field, by title."""
    found = Card.objects.filter(story=story).order_by("sort_title", "pk")
    for term in terms(query):
        found = found.filter(searched__contains=term)
    return found


def terms(query: str) -> list[str]:
    return fold(query).split()[:SEARCH_TERMS]


def searched(card: Any) -> str:
    """Where `terms` are looked for, in a story's card or a scenario's."""
    texts = (card.title, card.kind, *card.keys, *card.secondary_keys, card.text, card.notes)
    return fold("\n".join(texts))


def _make_findable(card: Card) -> None:
    card.sort_title = fold(card.title)
    card.searched = searched(card)


def _triggers(card: Card) -> Iterator[Trigger]:
    if not card.enabled or card.always_on or not card.text.strip():
        return
    # A card with no keys answers to its title.
    keys = {words.phrase(key): key for key in map(words.split, card.keys or [card.title]) if key}
    for phrase, key in keys.items():
        yield Trigger(card=card, story_id=card.story_id, lead=" ".join(key[:2]), phrase=phrase)
