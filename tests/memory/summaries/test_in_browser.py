from playwright.sync_api import expect


def test_a_summary_is_edited_while_the_story_changes(browser, narrator, story_of):
    player = story_of(18)
    player.catch_up()
    page = browser.new_page()
    page.goto(player.story.get_absolute_url())
    page.get_by_role("button", name="Story panel").click()
    page.get_by_role("button", name="Memory", exact=True).click()
    panel = page.locator("#summaries")

    expect(page.get_by_text("Up to date.")).to_be_visible(timeout=30_000)
    panel.get_by_role("button", name="Edit").last.click()
    panel.get_by_role("textbox").fill("The whale got away.")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    panel.get_by_role("button", name="Save").click()

    expect(panel.get_by_role("listitem").filter(has_text="Edited")).to_contain_text("whale got")
    expect(panel).to_contain_text("May be out of date")
    panel.get_by_role("button", name="Turns").first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
