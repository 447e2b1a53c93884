"""KoboldAI's saves. Of `savedsettings`, which holds API keys, only the mode and a name are read."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from bundles.document import MOST_CARDS, BadFile, Card, Reading, Scenario, Story
from bundles.foreign import lore, macros, prose
from bundles.foreign.fields import Account, Fields, label
from bundles.foreign.tree import Step, Take, Tree

ADVENTURE, CHAT = 2, 3
MOST_BRANCHES = 100

_TURN = re.compile(r"\{\{\[(INPUT|OUTPUT|SYSTEM)(_END)?\]\}\}")
_PICTURE = re.compile(r"\[<\|([hdp])\|[^|]*\|\1\|>\]")


def read(save: Fields, account: Account) -> Reading:
    if save.has("file_version", "worldinfo_v2") or isinstance(save.get("actions"), dict):
        raise BadFile(
            _(
                "This is a KoboldAI United (version 2) save, which cannot be read here. "
                "In KoboldAI, download the story as plain text."
            )
        )
    settings = save.part("savedsettings")
    mode, player = settings.whole("opmode"), label(settings.text("chatname")) or "User"
    character = label(settings.text("chatopponent").split("||$||")[0]) or _("the character")

    def fill(text: str) -> str:
        return account.fit(macros.fill(_TURN.sub("", text).strip(), character, player, account))

    def steps(chunks: list[str]) -> Iterator[Step]:
        # A chunk can end in the middle of a sentence, so chunks are not passages.
        text, pictures = _PICTURE.subn("", "".join(chunks))
        if pictures:
            account.say_once(_("Its pictures were left out."))
        return (Step([Take(*piece)]) for piece in _pieces(text, mode, player))

    tree = Tree(account)
    ends = {"": tree.merge(steps([save.verbatim("prompt"), *save.texts("actions")]))[-1]}
    for position, chunks in enumerate(save.items("altbranches", MOST_BRANCHES)):
        if chunks:  # Null stands for the current one.
            key, name = (
                f"altbranches[{position}]",
                _("Branch %(number)s") % {"number": position + 1},
            )
            ends[name] = tree.merge(steps(Fields({key: chunks}).texts(key)), name)[-1]
    for name, end in ends.items():
        if name and end in tree.continued:
            tree.mark(end, name)
    if _has_alternatives(save):
        account.say(_("The alternatives to single chunks of text were left out."))

    cards = list(_entries(save, account))
    for card in cards:
        card.text = fill(card.text)
    for key, title in (("personal_notes", _("Notes")), ("documentdb_data", _("Reference text"))):
        if text := save.verbatim(key).strip():
            cards.append(lore.switched_off(title, text))
            account.say(_("“%(title)s” is a lore card, switched off.") % {"title": title})
    if settings.values:
        account.say(_("Its settings were left out, and with them any API keys."))
    title = account.title()
    content: Story | Scenario = Scenario(title=title)
    if len(tree.passages) > 1:
        content = tree.story(title, head=ends[""] or None, save_points=tree.save_points)
    content.premise, content.authors_note = (
        fill(save.text("memory")),
        fill(save.text("authorsnote")),
    )
    content.lore = lore.fitted(cards, account)
    return Reading(account.file, _("KoboldAI save"), content, account.notes)


def _pieces(text: str, mode: int | None, player: str) -> Iterator[prose.Piece]:
    if _TURN.search(text):
        start, by_player = 0, False
        for mark in _TURN.finditer(text := text + "{{[OUTPUT]}}"):
            for piece in prose.split(text[start : mark.start()]):
                yield "do" if by_player else "narration", piece
            start, by_player = mark.end(), mark[1] == "INPUT" and not mark[2]
    elif mode == CHAT:
        yield from prose.played(text, f"{player}:")
    # The older client does not save its mode.
    elif mode == ADVENTURE or (mode is None and "\n\n> " in text):
        yield from prose.played(text)
    else:
        yield from prose.narrated(text)


def _has_alternatives(save: Fields) -> bool:
    key = "actions_metadata"
    if isinstance(save.get(key), list):
        return any(chunk.get("Alternative Text") for chunk in save.rows(key))
    return any(chunk.get("Alternative Text") for _index, chunk in save.part(key).parts())


def _entries(save: Fields, account: Account) -> Iterator[Card]:
    for row in save.rows("worldinfo", most=MOST_CARDS):
        card = Card(
            title=row.text("comment"),
            text=row.text("content"),
            keys=row.words("key"),
            kind=row.text("wigroup"),
            enabled=not row.flag("widisabled"),
            always_on=row.flag("constant"),
        )
        if row.flag("selective"):
            card.secondary_keys, against = row.words("keysecondary"), row.words("keyanti")
            if against and card.secondary_keys:
                account.say(_("A lore entry kept its secondary keys, but not its anti-keys."))
            elif against:
                card.secondary_keys, card.logic = against, "none"
        if row.number("probability") not in (None, 100):
            account.say(_("A lore entry’s chance, timer or group was left out."))
        yield card
