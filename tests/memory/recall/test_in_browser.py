from playwright.sync_api import expect

from tests.browser import PHONE
from tests.factories import build_story


def test_a_player_adds_pins_edits_and_forgets_a_memory(browser, narrator):
    page = browser.new_page(viewport=PHONE)
    page.goto(build_story(3).get_absolute_url())
    page.click("#panel-toggle")
    page.click("[data-tab=memory]")
    editor, listed = page.locator("#memory-editor"), page.locator("#memory-list")

    editor.get_by_role("button", name="Add a memory").click()
    editor.locator("textarea").fill("Ada keeps bees.")
    editor.get_by_label("From here on").check()
    editor.get_by_role("button", name="Save").click()
    listed.get_by_role("button", name="Edit").click()
    editor.locator("textarea").fill("Ada keeps geese.")
    editor.get_by_role("button", name="Save").click()
    expect(listed).to_contain_text("Ada keeps geese.")
    listed.get_by_role("button", name="Pin").click()
    expect(listed).to_contain_text("Pinned")
    listed.get_by_role("button", name="Forget").click()

    expect(listed).to_contain_text("None yet")
    page.locator("#memory-search select").select_option("forgotten")
    expect(listed).to_contain_text("Ada keeps geese.")
