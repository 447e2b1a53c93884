"""Other apps' files. What a file holds decides its format."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from django.utils.translation import gettext as _

from bundles.document import BadFile, File, Reading, Scenario
from bundles.files import LARGEST_FILE, Archive, is_zip, too_large
from bundles.foreign import (
    ai_dungeon,
    character_card,
    kobold,
    manuscript,
    novelai,
    sillytavern,
    world_info,
)
from bundles.foreign.ai_dnd import adventure, scenario
from bundles.foreign.fields import Account, Fields, label, parse, whole_characters
from stories.decoding import text_of

JPEG = b"\xff\xd8\xff"
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# A damaged file must be refused, not taken for a manuscript. A manuscript may open with a bracket.
_OPENS_AS_JSON = re.compile(rb"""\s*(?:\{\s*(?:["'}]|\w+\s*:|\Z)|\[\s*(?:[{\]]|\Z))""")
_JSON_MEMBER = re.compile(rb"""[{,]\s*"\w+"\s*:\s*(?:["\[{\d-]|true|false|null)""")
_JSON_SUFFIXES = (".json", ".jsonl", ".lorebook", ".scenario", ".story")


def read(files: Sequence[File]) -> Iterator[Reading | BadFile]:
    drop = _Drop()
    for file in files:
        yield from _or_refusal(file.name, partial(drop.open, file))
    # These come last, since a scenario or a card among the other files may set them up.
    for fields, account in drop.adventures:
        yield from _or_refusal(account.file, partial(drop.adventure, fields, account))
    for family in sillytavern.families(drop.chats):
        yield from _or_refusal(family[0].account.file, partial(drop.chat, family))


Results = Iterator[Reading | BadFile]


def _or_refusal(name: str, reader: Callable[[], Results]) -> Results:
    try:
        yield from reader()
    except BadFile as refusal:
        yield BadFile(refusal.cause, refusal.place, name)


class _Drop:
    """The files that were dropped together."""

    def __init__(self) -> None:
        self.adventures: list[tuple[Fields, Account]] = []
        self.chats: list[sillytavern.Chat] = []
        self.scenarios: list[Scenario] = []

    def open(self, file: File) -> Results:
        for result in self._open(file.data, Account(file.name)):
            if isinstance(result, Reading) and isinstance(result.content, Scenario):
                self.scenarios.append(result.content)
            yield result

    def adventure(self, fields: Fields, account: Account) -> Results:
        yield adventure.read(fields, account, self.scenarios)

    def chat(self, family: list[sillytavern.Chat]) -> Results:
        yield sillytavern.read(family, self.scenarios)

    def _open(self, data: bytes, account: Account) -> Results:
        if len(data) > LARGEST_FILE:
            raise too_large(LARGEST_FILE)
        data = data.removeprefix(codecs.BOM_UTF8)
        if not data or data.isspace():
            raise BadFile(_("It is empty."))
        if data.startswith(character_card.PNG):
            yield character_card.read_png(data, account)
        # RisuAI can put a CHARX behind a JPEG.
        elif is_zip(data) or (data.startswith(JPEG) and b"PK\x05\x06" in data[-1000:]):
            yield from _zip(Archive(data), account)
        elif _is_json(data, account.file) and not data.startswith(_UTF16):
            yield from self._json(whole_characters(data), account)
        elif (text := text_of(data)) is None:
            raise BadFile(_("It is not a format that can be read. Save plain text as UTF-8."))
        elif _is_json(text.encode(), account.file):
            raise BadFile(_("It is JSON, which must be saved as UTF-8."))
        else:
            yield manuscript.read(text, account)

    def _json(self, data: bytes, account: Account) -> Results:
        if sillytavern.is_chat(data):
            self.chats.append(sillytavern.parse(sillytavern.lines(data), account))
        elif data.lstrip().startswith(b"["):
            rows = list(Fields({"": parse(data)}).rows(""))
            if rows and rows[0].has(*sillytavern.SIGNS):
                self.chats.append(sillytavern.parse(rows, account))
            else:
                yield ai_dungeon.read_cards(rows, account)
        elif (file := Fields.parse(data)).get("format") in (adventure.V1, adventure.V2):
            self.adventures.append((file, account))
        else:
            yield _reader_of(file)(file, account)


def _is_json(data: bytes, name: str) -> bool:
    if _OPENS_AS_JSON.match(data) or name.lower().endswith(_JSON_SUFFIXES):
        return True
    # JSON that has lost its beginning.
    return data.rstrip().endswith((b"}", b"]")) and bool(_JSON_MEMBER.search(data))


def _reader_of(file: Fields) -> Callable[[Fields, Account], Reading]:
    named = file.get("format")
    if named == scenario.FORMAT:
        return scenario.read
    if isinstance(named, str) and named.startswith("ai-dnd"):
        cause = _("“%(format)s” is a newer AI-DnD format than can be read here.")
        raise file.refuse("format", cause % {"format": label(named, 40)})
    if file.has("storyContainerVersion"):
        return novelai.read_story
    if file.has("scenarioVersion"):
        return novelai.read_scenario
    if file.has("lorebookVersion"):
        return novelai.read_lorebook
    if file.has("gamestarted", "worldinfo_v2"):
        return kobold.read
    if file.has("entries") or file.get("spec") == "lorebook_v3":
        return world_info.read
    if file.has("spec", "first_mes", "char_name", "mes_example"):
        return character_card.read
    if file.has("actions"):
        if file.has("prompt"):
            return kobold.read
        raise file.refuse("format", _("It has actions, but does not say which app wrote it."))
    if file.has("prompt") and file.has("title"):
        return scenario.read
    if file.has(*ai_dungeon.CARD_LISTS):
        return ai_dungeon.read_wrapped_cards
    raise BadFile(_("It is JSON, but not a story, a character card or lore that can be read."))


def _zip(archive: Archive, account: Account) -> Results:
    def backup(folder: str, parts: list[str]) -> Results:
        yield ai_dungeon.read_backup(archive, folder, parts, Account(account.file))

    if "card.json" in archive.names:
        yield character_card.read_charx(archive, account)
    elif backups := ai_dungeon.backups(archive):
        for folder, parts in backups.items():
            yield from _or_refusal(account.file, partial(backup, folder, parts))
    else:
        raise BadFile(_("This zip is not a bundle, a CHARX card or an AI Dungeon backup."))
