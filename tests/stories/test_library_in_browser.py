from playwright.sync_api import expect

from stories.models import Story
from tests.browser import PHONE
from tests.factories import new_story


def test_i_can_rename_bin_restore_and_delete_a_story_on_a_phone(browser, narrator):
    new_story("Dawn.", title="W" * 200)
    page = browser.new_page(viewport=PHONE)

    def press(name):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()

    def manage():
        page.get_by_label("More for").click()

    page.goto("/")
    manage()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for control in page.locator("main :is(button, .button, summary, input):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44

    page.get_by_label("New title").fill("Ash")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Ash")).to_be_visible()

    for choices in (["Restore Ash"], ["Empty the bin", "Delete for good"]):
        manage()
        for name in ("Move to bin", "1 story in the bin", *choices):
            press(name)

    expect(page.get_by_role("heading", name="Once upon a time")).to_be_visible()
    assert not Story.objects.exists()
