"""NovelAI's lorebooks, scenarios and stories."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from bundles.document import MOST_CARDS, Card, Lore, Reading, Scenario
from bundles.foreign import character_card, dates, lore, prose
from bundles.foreign.fields import Account, Fields
from bundles.foreign.tree import Tree

# In full, `${order#name[default]title:description}`.
_PLACEHOLDER = re.compile(r"\$\{(?:\d+#)?([^{}\[\]:]+)(?:[\[:][^{}]*)?\}")
_PLACEHOLDER_TABLE = re.compile(r"\A%\{\n[^{}]*\}\s*")


def read_lorebook(book: Fields, account: Account) -> Reading:
    content = Lore(account.title(), lore.fitted(_entries(book), account))
    return Reading(account.file, _("NovelAI lorebook"), content, account.notes)


def read_scenario(file: Fields, account: Account) -> Reading:
    prompt = _fill_ins(_PLACEHOLDER_TABLE.sub("", file.text("prompt")))
    scenario = Scenario(
        **_setup(file, account),
        title=account.title(file.text("title")),
        description=account.fit(file.text("description")),
        tags=character_card.tags(file),
        openings=[prompt] if prompt else [],
    )
    scenario.premise, scenario.authors_note = map(
        _fill_ins, (scenario.premise, scenario.authors_note)
    )
    for card in scenario.lore:
        card.text, card.keys = _fill_ins(card.text), list(map(_fill_ins, card.keys))
    return Reading(account.file, _("NovelAI scenario"), scenario, account.notes)


def read_story(file: Fields, account: Account) -> Reading:
    metadata, content = file.part("metadata"), file.part("content")
    if content.get("document"):
        cause = _(
            "This is a NovelAI story from its newer editor (Editor V2), whose text cannot be read "
            "here. In NovelAI, export it as plain text, and export its lorebook."
        )
        raise content.refuse("document", cause)
    if not content.get("story"):
        raise content.refuse("story", _("It is missing, so this NovelAI story has no text."))
    written = content.part("story")
    text = "".join(fragment.verbatim("data") for fragment in written.rows("fragments"))
    text = text or written.verbatim("text")
    if any(len(block.items("nextBlock")) > 1 for block in written.rows("datablocks")):
        account.say(_("Its history of edits and retries was left out."))
    tree = Tree(account)
    tree.line(prose.played(text) if metadata.flag("isTA") else prose.narrated(text))
    story = tree.story(
        account.title(metadata.text("title")),
        created_at=dates.parse(metadata.get("createdAt"), account),
        **_setup(content, account),
    )
    return Reading(account.file, _("NovelAI story"), story, account.notes)


def _setup(content: Fields, account: Account) -> dict[str, Any]:
    memory, note, *_rest = [*(row.text("text") for row in content.rows("context")), "", ""]
    if content.get("ephemeralContext"):
        account.say(_("Its timed context was left out."))
    if content.get("userScripts"):
        account.say(_("Its scripts were left out. Scripts are never run."))
    return {
        "premise": account.fit(memory),
        "authors_note": account.fit(note),
        "lore": lore.fitted(_entries(content.part("lorebook")), account),
    }


def _entries(book: Fields) -> Iterator[Card]:
    categories = {row.text("id"): row for row in book.rows("categories", most=MOST_CARDS)}
    for row in book.rows("entries", most=MOST_CARDS):
        category = categories.get(row.text("category")) or Fields({})
        card = Card(
            title=row.text("displayName"),
            text=row.text("text"),
            keys=row.words("keys"),
            kind=category.text("name"),
            enabled=row.flag("enabled", True) and category.flag("enabled", True),
            always_on=row.flag("forceActivation"),
            priority=int(row.part("contextConfig").number("budgetPriority") or 0),
        )
        # `a & b` needs both words. Our cards can say that when it is the only key.
        if len(card.keys) == 1 and " & " in card.keys[0]:
            first, *card.secondary_keys = map(str.strip, card.keys[0].split(" & "))
            card.keys, card.logic = [first], "all"
        yield card


def _fill_ins(text: str) -> str:
    return _PLACEHOLDER.sub(r"${\1}", text)
