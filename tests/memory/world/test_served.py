"""Through the real server, with a stand-in that reads as a capable model would."""

import re

import pytest
from playwright.sync_api import expect

from tests.factories import new_story
from tests.memory.world.helpers import GOLD, Keeper
from tests.play.reader import Reader
from tests.playing import hold, open_story  # noqa: F401
from tests.standin import Reply, minimal

CHECKS = {"key": "You take", "crown": "You see", "Gold": "up"}


def answer(body):
    told, question = (message["content"] for message in body["messages"][-2:])
    if "enum" in body["format"]:
        return f'"{next(reply for name, reply in CHECKS.items() if name in question[-60:])}"'
    if "took" not in body["format"]["properties"]:
        return minimal(body["format"])
    gold = re.search(r"(\d+) gold", told)
    changes = {"Gold": int(gold[1])} if gold else {}
    return {"took": re.findall("key|crown", told), "changes": changes}


@pytest.fixture
def keeper(narrator, standin):
    standin.answer = answer
    keeper = Keeper(new_story("The lamp is lit."))
    keeper.track(GOLD)
    return keeper


@pytest.mark.parametrize("moment", ["narrating", "proposing", "checking"])
def test_kill_9_leaves_text_and_state_in_step(keeper, standin, server, open_story, hold, moment):  # noqa: F811
    device = open_story(keeper.story)
    standin.say("You gain 10 gold.")
    device.play("I dig.")
    device.rested()
    stuck = Reply("You gain 3 gold.", hold=hold, after=2)
    standin.say(stuck if moment == "narrating" else "You gain 3 gold.")
    is_check = moment == "checking"
    standin.answer = lambda body: stuck if ("enum" in body["format"]) == is_check else answer(body)
    device.do("retry")
    assert stuck.held.wait(30)

    server.kill()

    landed = moment != "narrating"
    text, gold = ("You gain 3 gold.", 3) if landed else ("You gain 10 gold.", 10)
    assert (keeper.transcript[-1], keeper.gold) == (text, 0 if landed else 10)
    standin.answer = answer
    server.start()
    open_story(keeper.story).rested()
    assert (keeper.transcript[-1], keeper.gold) == (text, gold)


def test_the_world_follows_the_story_in_a_browser(keeper, standin, page):
    reader = Reader(page).open(keeper.story)
    reader.press("Story panel", "World")
    carried = page.get_by_role("region", name="What you carry").locator(".what")
    gold = page.get_by_role("region", name="Trackers").locator(".value")
    chips = reader.log.locator(".chips > .chip")

    standin.say("You take the key and 10 gold.")
    reader.play("I search.")
    expect(chips).to_have_text(["Gold +10", "Now carried: key"])
    expect(gold).to_have_text("10")

    standin.say("A crown glitters.")
    reader.play("I look.")
    reader.press("Accept the suggestion “Now carried: crown”")
    expect(carried).to_have_text(["crown", "key"])

    reader.press("key", "No longer carried")
    expect(reader.passages.last).to_have_text("No longer carried: key")
    expect(carried).to_have_text(["crown"])
    reader.press("Undo")
    expect(carried).to_have_text(["crown", "key"])
    reader.press("Undo", "Undo")
    expect(gold).to_have_text("0")
    expect(carried).to_have_count(0)

    page.locator("#world").get_by_role("button", name="Edit").click()
    reader.press("Add a tracker")
    page.locator("#world").get_by_label("Name", exact=True).fill("Alarm")
    page.get_by_label("Kind", exact=True).select_option("flag")
    expect(page.get_by_label("Highest")).to_be_hidden()
    reader.press("Save", "Done", "Alarm no")
    page.get_by_role("checkbox", name="Yes").check()
    reader.press("Save")
    expect(gold).to_have_text(["0", "yes"])

    with page.expect_response("**/switch/"):
        page.get_by_label("Keep this up to date").uncheck()
    keeper.send("I dig.", reply="You gain 5 gold.")
    assert keeper.jobs() == []
