"""AI-DnD's scenarios, and the setup that its adventures copy from them."""

from typing import Any

from django.utils.translation import gettext as _

from bundles.document import Card, Reading, Scenario
from bundles.foreign import ai_dungeon, character_card, lore
from bundles.foreign.ai_dnd import stats
from bundles.foreign.fields import Account, Fields

FORMAT = "ai-dnd-scenario-v1"


def setup(file: Fields, account: Account) -> dict[str, Any]:
    if file.get("scripts"):
        account.say(_("Its scripts were left out. Scripts are never run."))
    return {
        "title": account.title(file.text("title")),
        "premise": account.fit(file.text("memory")),
        "authors_note": account.fit(file.text("authorsNote", "authors_note", "authorsNoteText")),
        "instructions": account.fit(file.text("aiInstructions", "ai_instructions", "instructions")),
    }


def read(file: Fields, account: Account) -> Reading:
    schema = file.part("statSchema", "stat_schema")
    cards = list(ai_dungeon.cards(file))
    # AI-DnD gives each character of the schema a card when an adventure starts.
    titles = {card.title.casefold() for card in cards}
    for key, npc in schema.part("npcs").parts():
        name = npc.text("name") or key
        if name.casefold() not in titles:
            cards.append(Card(name, npc.text("desc"), npc.words("keys"), "character"))
    address = file.verbatim("image")
    picture = character_card.inline_picture(address)
    if address and not picture:
        account.say(_("Its picture is not in the file, and nothing is fetched from the web."))
    scenario = Scenario(
        **setup(file, account),
        description=account.fit(file.text("description")),
        tags=character_card.tags(file),
        openings=list(filter(None, [file.text("prompt")])),
        lore=lore.fitted(cards, account),
        trackers=stats.rules(schema, account),
        picture=picture,
    )
    return Reading(account.file, _("AI-DnD scenario"), scenario, account.notes)
