"""Fitting other apps' lore entries to our cards."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from bundles.document import CARD_KIND, KEY, MOST_CARDS, MOST_KEYS, BadFile, Card
from bundles.foreign.fields import Account, label

MOST_CHARACTERS = 50_000_000

_PATTERN = re.compile(r"/(.+)/[a-z]*", re.DOTALL)
_ONLY_WORDS = re.compile(r"(?:\((?:\?:)?)?([\w '’|-]+)\)?")


def fitted(entries: Iterable[Card], account: Account) -> list[Card]:
    cards, characters = list[Card](), 0
    for card in entries:
        if not (card.title or card.text or card.keys or card.notes):
            account.say(_("A blank lore entry was left out."))
            continue
        characters += len(card.text)
        if len(cards) == MOST_CARDS or characters > MOST_CHARACTERS:
            cause = _("It has more than %(cards)s lore entries or %(most)s characters of lore.")
            raise BadFile(cause % {"cards": MOST_CARDS, "most": MOST_CHARACTERS})
        card.keys = _keys(card.keys, card, account)
        card.secondary_keys = _keys(card.secondary_keys, card, account)
        card.title = label(card.title or "".join(card.keys[:1]) or card.text[:40]) or _("Untitled")
        card.kind = label(card.kind, CARD_KIND)
        card.text, card.notes = account.fit(card.text), account.fit(card.notes)
        card.priority = max(-(10**9), min(card.priority, 10**9))
        cards.append(card)
    return cards


def switched_off(title: str, text: str) -> Card:
    """Keeps a text where the player can read it and the narrator cannot."""
    return Card(title, text, enabled=False)


def _keys(given: list[str], card: Card, account: Account) -> list[str]:
    """Our keys are plain words, and a pattern from a file is never run."""
    keys, patterns = [], []
    for key in given:
        if not (pattern := _PATTERN.fullmatch(key[:KEY])):
            keys.append(account.fit(key, KEY))
        elif words := _ONLY_WORDS.fullmatch(pattern[1].replace(r"\b", "")):
            keys += filter(None, map(str.strip, words[1].split("|")))
        else:
            patterns.append(key)
    if patterns:
        account.say(_("A lore key that is a pattern was moved to its card’s notes."))
        card.notes = "\n".join(filter(None, [card.notes, *patterns]))
    if len(keys) > MOST_KEYS:
        account.say(_("A card kept only its first %(most)s keys.") % {"most": MOST_KEYS})
    return keys[:MOST_KEYS]
