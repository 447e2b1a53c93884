from playwright.sync_api import expect

from bundles import bundle, document
from tests.bundles.helpers import full_story, picture

DROP = """() => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File(["PK\\x03\\x04 and no more"], "<b>cut.zip"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_story_is_downloaded_brought_back_and_redone(page, narrator, tmp_path):
    story = full_story()
    page.goto(story.get_absolute_url())
    if page.locator("#panel").is_hidden():
        page.get_by_role("button", name="Story panel").click()
    page.get_by_role("button", name="Set-up").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "The Lighthouse.storyteller.zip"

    page.goto("/import/")
    page.evaluate(DROP)
    expect(page.locator("#results")).to_contain_text("<b>cut.zip was not imported.")
    page.locator("[type=file]").set_input_files(download.value.path())
    expect(page.locator("#results")).to_contain_text("13 passages, 2 storylines")
    page.get_by_role("link", name="The Lighthouse").click()

    expect(page.locator("#passages .prose").last).to_have_text("D")
    assert not page.url.endswith(story.get_absolute_url())
    page.get_by_role("button", name="Redo").click()
    expect(page.locator("#passages .prose").last).to_have_text("E")


def test_a_scenario_is_imported_and_begun_from_the_library(page, narrator):
    openings = ["${Name} waits.", "${Name} runs."]
    data = bundle.write(document.Scenario(title="Ferry", openings=openings, picture=picture()))
    page.goto("/import/")
    page.locator("[type=file]").set_input_files(
        {"name": "ferry.zip", "mimeType": "application/zip", "buffer": data}
    )
    expect(page.locator("#results")).to_contain_text("2 openings, 1 picture")

    page.goto("/")
    cover = page.get_by_role("link", name="Ferry").locator("img")
    cover.scroll_into_view_if_needed()
    expect(cover).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("link", name="Ferry").click()
    page.get_by_label("Name", exact=True).fill("Ada")
    page.get_by_text("runs.").click()
    page.get_by_role("button", name="Begin the story").click()

    expect(page.locator("#passages .prose")).to_have_text("Ada runs.")
