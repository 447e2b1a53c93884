"""Character cards, V1 to V3, as JSON, PNG or CHARX. Each becomes a scenario."""

import base64
import struct
from collections.abc import Iterator

from django.utils.translation import gettext as _

from bundles.document import MOST_OPENINGS, MOST_TAGS, BadFile, Reading, Scenario
from bundles.files import MB, Archive
from bundles.foreign import lore, macros, world_info
from bundles.foreign.fields import Account, Fields, label, passage_text, whole_characters

PNG = b"\x89PNG\r\n\x1a\n"
LARGEST_CARD = LARGEST_PORTRAIT = 64 * MB
MOST_CHUNKS = 100_000
SPECS = {"": 1, "chara_card_v2": 2, "chara_card_v3": 3}


def player() -> str:
    """What stands for `{{user}}`: a fill-in, which is asked for when a story starts."""
    return "${" + _("Your name") + "}"


def read_png(data: bytes, account: Account) -> Reading:
    texts = dict(_png_texts(data))
    keyword = "ccv3" if b"ccv3" in texts else "chara"
    if keyword.encode() not in texts:
        raise BadFile(
            _("This picture holds no character card. Chat apps strip them: use the original file.")
        )
    try:
        card = base64.b64decode(texts[keyword.encode()] + b"==")
    except ValueError as error:
        raise BadFile(_("The card inside this picture is damaged."), keyword) from error
    return read(Fields.parse(whole_characters(card), keyword), account, portrait=data)


def read_charx(archive: Archive, account: Account) -> Reading:
    card = Fields.parse(whole_characters(archive.read("card.json", LARGEST_CARD)), "card.json")
    if "module.risum" in archive.names:
        account.say(_("Its RisuAI module was left out. Scripts are never run."))
    return read(card, account, archive=archive)


def read(
    card: Fields, account: Account, portrait: bytes | None = None, archive: Archive | None = None
) -> Reading:
    spec = card.text("spec")
    if spec not in SPECS:
        cause = _("This is a “%(spec)s” file. Only character cards V1 to V3 can be read.")
        raise card.refuse("spec", cause % {"spec": label(spec, 40)})
    if spec and not card.get("data"):
        raise card.refuse("data", _("It is missing, so the card has no character."))
    data = card.part("data") if spec else card
    name = account.title(data.text("name", "char_name"))
    called, you = label(data.text("nickname")) or name, player()

    def fill(text: str) -> str:
        return macros.fill(text, called, you, account)

    def setting(*paragraphs: str) -> str:
        return account.fit("\n\n".join(filter(None, map(fill, paragraphs))))

    greetings = [data.text("first_mes", "char_greeting"), *data.texts("alternate_greetings")]
    if len(greetings) > MOST_OPENINGS:
        cause = _("It has more than %(most)s greetings.") % {"most": MOST_OPENINGS}
        raise data.refuse("alternate_greetings", cause)
    place = data.at("alternate_greetings")
    openings = [passage_text(fill(passage_text(text, place)), place) for text in greetings]

    entries = world_info.entries(data.part("character_book"), fill, account)
    cards = lore.fitted(entries, account)
    if example := fill(data.text("mes_example", "example_dialogue").replace("<START>", "").strip()):
        cards = lore.fitted([*cards, lore.switched_off(_("Example dialogue"), example)], account)
        account.say(
            _("Its example dialogue is a lore card, switched off to save the narrator time.")
        )
    if data.get("group_only_greetings"):
        account.say(_("Its greetings for group chats were left out."))
    extensions = data.part("extensions")
    if extensions.get("regex_scripts"):
        account.say(_("Its scripts were left out. Scripts are never run."))

    traits = data.text("personality")
    scenario = Scenario(
        title=name,
        description=setting(data.text("creator_notes", "creatorcomment")),
        premise=setting(
            data.text("description", "char_persona"),
            traits and _("%(name)s’s personality: %(traits)s") % {"name": called, "traits": traits},
            data.text("scenario", "world_scenario"),
        ),
        instructions=setting(data.text("system_prompt")),
        authors_note=setting(
            extensions.part("depth_prompt").text("prompt"), data.text("post_history_instructions")
        ),
        tags=tags(data),
        openings=list(filter(None, openings)),
        lore=cards,
        picture=_portrait(data, portrait, archive, account),
        portrait_of=called,
    )
    version = _("Character card V%(version)s") % {"version": SPECS[spec]}
    return Reading(account.file, version, scenario, account.notes)


def tags(fields: Fields) -> list[str]:
    return list(filter(None, map(label, fields.words("tags"))))[:MOST_TAGS]


def inline_picture(address: str) -> bytes | None:
    """The picture in a `data:` address. Any other address is never fetched."""
    kind, _comma, encoded = address.partition(";base64,")
    try:
        return (
            (base64.b64decode(encoded + "==") or None) if kind.startswith("data:image/") else None
        )
    except ValueError:
        return None


def _portrait(
    data: Fields, own: bytes | None, archive: Archive | None, account: Account
) -> bytes | None:
    assets = [asset for asset in data.rows("assets") if asset.verbatim("uri") != "ccdefault:"]
    icons = [asset for asset in assets if asset.text("type") == "icon"]
    picture = own
    if icons and not own:
        address = min(icons, key=lambda icon: icon.text("name") != "main").verbatim("uri")
        scheme, _slashes, member = address.partition("://")
        # The first spelling is the specification's.
        if archive and scheme in ("embeded", "embedded") and member in archive.names:
            picture = archive.read(member, LARGEST_PORTRAIT)
        else:
            picture = inline_picture(address)
    if left := len(assets) - bool(picture and not own):
        note = _("Assets other than an included portrait were left out: %(count)s.")
        account.say(note % {"count": left})
    return picture


def _png_texts(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The card's chunks, which may come after the pixels."""
    start = len(PNG)
    for _chunk in range(MOST_CHUNKS):
        if start + 8 > len(data):
            raise BadFile(_("The picture is cut short. Copy it again."), f"byte {len(data)}")
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND":
            return
        if kind == b"tEXt":
            keyword, _nul, text = data[start + 8 : start + 8 + length].partition(b"\0")
            if keyword.lower() in (b"chara", b"ccv3"):
                yield keyword.lower(), text
        start += length + 12
    raise BadFile(_("The picture has more than %(most)s chunks.") % {"most": MOST_CHUNKS})
