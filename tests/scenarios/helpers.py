from selectolax.lexbor import LexborHTMLParser

from bundles import document
from bundles.loading import load_scenario
from bundles.storing import store_scenario
from stories.models import Scenario
from stories.pictures import cleaning
from storyteller.household.owner import owner
from tests.bundles.helpers import HEALTH, picture

COIN = document.Card("Coin", "Owed by ${Your name}.", ["coin", "one, two"], notes="Mine.")


def ferry(by=None, **fields):
    given = {
        "title": "The <i>Ferry</i>",
        "description": "One crossing.",
        "tags": ["river", "slow, sad"],
        "openings": ["${Your name = Ada} waits.", "\n ${Your name} runs."],
        "premise": "A river.",
        "instructions": "Be slow.",
        "persona": "A pilot.",
        "authors_note": "Mist.",
        "lore": [COIN],
        "trackers": (HEALTH,),
        "picture": cleaning.clean(picture()),
    }
    return store_scenario(document.Scenario(**given | fields), by or owner())


def stored(scenario):
    return load_scenario(Scenario.objects.get(pk=scenario.pk))


def select(response, selector):
    return LexborHTMLParser(response.text).css(selector)


def texts(response, selector):
    return [node.text().strip() for node in select(response, selector)]


class Form:
    """A form in a response, which is sent as a browser would send it."""

    def __init__(self, client, response, selector="form", under=""):
        form = select(response, selector)[0]
        self.client, self.response, self.values = client, response, {}
        self.address = under + (form.attributes.get("action") or form.attributes["hx-post"])
        for node in form.css("input[name], textarea, select"):
            kind, value = node.attributes.get("type"), node.attributes.get("value") or ""
            if node.tag == "textarea":
                value = node.text().replace("\n", "\r\n")
            elif node.tag == "select":
                value = (node.css("[selected]") or node.css("option"))[0].attributes["value"]
            elif kind == "file" or (kind == "checkbox" and "checked" not in node.attributes):
                continue
            elif kind == "checkbox":
                value = "on"
            self.values.setdefault(node.attributes["name"], []).append(value)

    def send(self, **typed):
        return self.client.post(self.address, self.values | typed)


def editor(client, scenario, query=""):
    return Form(client, client.get(f"{scenario.get_absolute_url()}edit/{query}"), "#scenario")
