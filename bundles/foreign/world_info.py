"""SillyTavern's World Info, and the lorebooks of character cards."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from django.utils.translation import gettext as _

from bundles.document import MOST_CARDS, Card, Lore, Reading
from bundles.foreign import lore, macros
from bundles.foreign.fields import Account, Fields

_LOGIC: dict[int | None, Literal["any", "not_all", "none", "all"]] = {
    1: "not_all",
    2: "none",
    3: "all",
}
_DECORATOR = re.compile(r"^@@+(\w*)(.*)\n?", re.MULTILINE)


def read(book: Fields, account: Account) -> Reading:
    book = book.part("data") if book.has("spec") else book

    def fill(text: str) -> str:
        return macros.fill(text, _("the character"), _("the player"), account)

    cards = lore.fitted(entries(book, fill, account), account)
    content = Lore(account.title(book.text("name")), cards)
    return Reading(account.file, _("SillyTavern World Info"), content, account.notes)


def entries(book: Fields, fill: Callable[[str], str], account: Account) -> Iterator[Card]:
    if isinstance(book.get("entries"), dict):
        rows = [row for _id, row in islice(book.part("entries").parts(), MOST_CARDS + 1)]
        rows.sort(key=lambda row: row.number("displayIndex", "uid") or 0)
        if len(rows) > MOST_CARDS:
            raise book.too_many("entries", MOST_CARDS)
    else:
        rows = list(book.rows("entries", most=MOST_CARDS))
    for row in rows:
        # Inside a character card, SillyTavern's own settings move to `extensions`.
        extra = row.part("extensions") if row.has("keys") else row
        keys = row.words("key", "keys")
        card = Card(
            title=row.text("name", "comment"),
            keys=list(filter(None, map(fill, keys))),
            enabled=row.flag("enabled", True) and not row.flag("disable"),
            always_on=row.flag("constant"),
            priority=int(row.number("priority", "order", "insertion_order") or 0),
        )
        if row.flag("use_regex"):
            # SillyTavern sets this on plain words too.
            card.keys = [f"/{key}/" if _is_bare_pattern(key) else key for key in card.keys]
        if row.flag("selective") and (second := row.words("keysecondary", "secondary_keys")):
            card.secondary_keys = list(filter(None, map(fill, second)))
            card.logic = _LOGIC.get(extra.whole("selectiveLogic"), "any")
        card.text = fill(_undecorated(row.text("content"), card))
        chance = extra.number("probability") if extra.flag("useProbability", True) else None
        if chance not in (None, 100) or any(
            map(extra.get, ("sticky", "cooldown", "delay", "group"))
        ):
            account.say(_("A lore entry’s chance, timer or group was left out."))
        yield card


def _is_bare_pattern(key: str) -> bool:
    return not key.startswith("/") and any(mark in key for mark in "\\|[*^$")


def _undecorated(content: str, card: Card) -> str:
    """Take out the `@@` lines, and apply those that our cards can say."""
    decorators = dict(reversed(_DECORATOR.findall(content)))
    if "activate" in decorators:
        card.always_on = True
    elif "dont_activate" in decorators:
        card.enabled = False
    for name in ("additional_keys", "exclude_keys"):
        if name in decorators and not card.secondary_keys:
            card.secondary_keys = Fields(decorators).words(name)
            card.logic = "none" if name == "exclude_keys" else "any"
    return _DECORATOR.sub("", content).strip()
