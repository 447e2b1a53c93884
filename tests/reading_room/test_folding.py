"""What is folded away so that the story has the page, and the ways back to it."""

from playwright.sync_api import expect

from tests.browser import PHONE
from tests.factories import Player, new_story
from tests.play.reader import Reader
from tests.reading_room.test_every_page import complaints


def on_a_phone(browser, story):
    return Reader(browser.new_page(viewport=PHONE, has_touch=True)).open(story)


def test_a_phone_shows_the_whole_title_and_keeps_the_rest_in_a_menu(browser, narrator):
    reader = on_a_phone(browser, new_story("Rain.", title="The River Gives Notice"))
    page, menu = reader.page, reader.button("Story menu")
    assert page.locator("#title").evaluate("title => title.scrollHeight <= title.clientHeight + 2")
    expect(reader.button("Story map")).to_be_hidden()

    menu.press("Enter")
    assert complaints(page, ["axe", "sideways", "focus"]) == []
    reader.button("Story map").press("Enter")
    reader.press("Close the map")
    expect(menu).to_be_focused()

    page.keyboard.press("b")
    expect(page.locator("#book")).to_be_visible()


def test_an_earlier_turn_is_one_stop_for_the_keyboard_until_it_is_unfolded(browser, narrator):
    player = Player()
    player.play("a", "b")
    reader = on_a_phone(browser, player.story)
    tools = reader.log.get_by_role("article").nth(2).get_by_role("button")
    expect(tools).to_have_count(1)

    tools.press("Enter")
    expect(tools).to_have_count(7)
    expect(tools.first).to_be_focused()
    assert complaints(reader.page, ["axe", "sideways", "covering"]) == []

    tools.last.click()
    expect(tools).to_have_count(1)


def test_the_panel_opens_again_at_the_part_that_was_last_chosen(reader, page):
    chosen = page.locator("#panel [data-tab][aria-pressed=true]")
    reader.press("Story panel")
    expect(reader.button("Lore")).to_be_hidden()

    reader.press("Memory", "Lore", "Close the panel", "Story panel")

    expect(page.locator("#lore")).to_be_visible()
    expect(chosen).to_have_text(["Memory", "Lore"])


def test_a_long_opening_is_read_from_the_top_and_the_first_reply_is_followed(browser, narrator):
    opening = "It begins here.\n\n" + "The fog comes in. " * 200
    reader = on_a_phone(browser, new_story(opening))
    expect(reader.button("Go to the newest words")).to_be_visible()
    expect(reader.log.get_by_text("It begins here.")).to_be_in_viewport()

    reader.play("I wait.")

    expect(reader.passages.last).to_be_in_viewport()
