"""AI Dungeon's story cards, its older world info and its backups. AI-DnD shares their shapes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from django.utils.translation import gettext as _

from bundles.document import MOST_CARDS, ROOT, BadFile, Card, Kind, Lore, Reading
from bundles.files import LARGEST_FILE, Archive
from bundles.foreign import dates, lore, prose
from bundles.foreign.fields import Account, Fields, label, whole_characters
from bundles.foreign.tree import Take, Tree, story_so_far

CARD_LISTS = ("storyCards", "cards", "worldInfo", "worldInformation")

_KINDS: dict[str, Kind] = {"do": "do", "say": "say", "story": "story", "": "story"}
_PART = re.compile(r"(.*/)?actions-\d+\.json")


def take(kind: str, text: str, created_at: datetime | None) -> Take:
    ours = _KINDS.get(kind, "narration")
    if ours in ("do", "say"):
        ours, text = prose.as_typed(ours, text)
    return Take(ours, text, created_at)


def cards(holder: Fields) -> Iterator[Card]:
    return _cards(holder.rows(*CARD_LISTS, most=MOST_CARDS))


def _cards(rows: Iterable[Fields]) -> Iterator[Card]:
    for row in rows:
        title, keys = row.text("title", "name"), row.words("keys")
        yield Card(
            title=title,
            text=row.text("value", "entry"),
            keys=keys + _longer_forms(keys, title),
            kind=row.text("type"),
            notes=row.text("description", "notes"),
            priority=int(row.flag("isPinned")),
        )


def _longer_forms(keys: list[str], title: str) -> list[str]:
    """There, the key “raker” finds “Rakers”. Ours match whole words, so the title lends its own."""
    folded = {key.casefold() for key in keys}
    words = dict.fromkeys(re.findall(r"\w+", label(title)))
    return [w for w in words if w.casefold() not in folded and w.casefold().startswith((*folded,))]


def read_wrapped_cards(holder: Fields, account: Account) -> Reading:
    return read_cards(list(holder.rows(*CARD_LISTS)), account)


def read_cards(rows: list[Fields], account: Account) -> Reading:
    if not any(row.has("keys", "value", "entry") for row in rows):
        raise BadFile(_("This list holds no story cards: none has “keys” or a “value”."))
    content = Lore(account.title(), lore.fitted(_cards(rows), account))
    return Reading(account.file, _("AI Dungeon story cards"), content, account.notes)


def backups(archive: Archive) -> dict[str, list[str]]:
    """The parts of each adventure, by folder. A whole account's backup has many."""
    folders = defaultdict(list)
    for name in dict.fromkeys(archive.names):
        if part := _PART.fullmatch(name):
            folders[part[1] or ""].append(name)
    return folders


def read_backup(archive: Archive, folder: str, names: Iterable[str], account: Account) -> Reading:
    def member(name: str) -> Fields:
        return Fields.parse(whole_characters(archive.read(name, LARGEST_FILE)), name)

    metadata = member(f"{folder}metadata.json")
    adventure, state = metadata.part("adventure"), metadata.part("state")
    parts = sorted(map(member, sorted(names)), key=lambda part: part.whole("partNumber") or 0)
    if len(parts) < (total := metadata.whole("totalParts") or 0):
        cause = _("The backup should have %(total)s files of actions, but has %(found)s.")
        raise metadata.refuse("totalParts", cause % {"total": total, "found": len(parts)})

    tree, here, passages = Tree(account), ROOT, {}
    for action in (action for part in parts for action in part.rows("actions")):
        kind, text = action.text("type"), action.text("text")
        if kind == "see":
            account.say(_("A picture was left out, since the backup does not hold it."))
        elif action.get("undoneAt", "deletedAt"):
            account.say(_("An undone action was left out."))
        elif text:
            here = tree.take(here, take(kind, text, dates.parse(action.get("createdAt"), account)))
            passages[action.text("id")] = here
    key = "memories"
    for position, given in enumerate(state.items(key)):
        values = given if isinstance(given, dict) else {"text": given}
        memory = Fields(values, state.at(f"{key}[{position}]"))
        drawn = [passages[action] for action in memory.texts("actionIds") if action in passages]
        tree.remember(memory.text("text"), max(drawn, default=here), min(drawn, default=None))

    summary = state.text("storySummary")
    story = tree.story(
        account.title(adventure.text("title")),
        premise=account.fit(adventure.text("memory")),
        authors_note=account.fit(adventure.text("authorsNote")),
        instructions=account.fit(state.part("instructions").text("custom", "scenario")),
        created_at=dates.parse(adventure.get("createdAt"), account),
        lore=lore.fitted(cards(state), account),
        memories=tree.memories,
        summaries=[story_so_far(summary, here)] if summary and here else [],
    )
    return Reading(account.file, _("AI Dungeon backup"), story, account.notes)
