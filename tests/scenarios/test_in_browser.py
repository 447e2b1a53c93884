from playwright.sync_api import expect

from stories.models import Scenario
from tests.bundles.helpers import picture
from tests.factories import new_story
from tests.scenarios.helpers import stored


def test_a_newcomer_is_playing_in_one_tap(page, narrator):
    page.goto("/")
    page.get_by_role("button", name="Play Overtaken").click()
    expect(page.locator("#passages .prose")).to_contain_text("Imre Adeyo? Have you told them?")


def test_a_scenario_is_written_found_and_begun(page, narrator):
    page.goto("/scenarios/new/")
    page.get_by_label("Title").fill("Fog")
    page.get_by_label("Opening 1").fill("To be removed.")
    page.get_by_role("button", name="Add an opening").click()
    page.keyboard.insert_text("${Name = Ada} rows.")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").first.click()
    cover = {"name": "c.png", "mimeType": "image/png", "buffer": picture()}
    page.get_by_label("Choose a cover").set_input_files(cover)
    expect(page.locator(".scenario-cover img")).to_have_js_property("naturalWidth", 60)
    expect(page.locator("#fill-ins")).to_have_text("Name Ada")
    page.get_by_role("button", name="Save the scenario").click()

    page.get_by_role("button", name="New card").click()
    page.locator("#card-title").fill("Oar")
    page.locator("#card-text").fill("Made of ${A wood = ash}.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#fill-ins")).to_contain_text("A wood")
    page.get_by_role("button", name="Add a tracker").click()
    page.get_by_label("Name", exact=True).fill("Strokes")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#trackers li")).to_contain_text("Strokes")

    page.goto("/scenarios/")
    page.get_by_role("searchbox").fill("fog")
    expect(page.locator(".scenarios li")).to_have_count(1)
    page.get_by_role("link", name="Fog").click()
    page.get_by_label("Name", exact=True).fill("Bo")
    expect(page.locator(".scenario-start .prose")).to_have_text("Bo rows.")
    page.get_by_role("button", name="Begin the story").click()
    expect(page.locator("#passages .prose")).to_have_text("Bo rows.")


def test_leaving_the_editor_with_unsaved_words_asks_first(page, narrator):
    page.goto("/scenarios/new/")
    page.get_by_label("Title").click()
    page.keyboard.type("Fog")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.get_by_role("link", name="Cancel").click(no_wait_after=True)
    page.get_by_label("Title").press("End")
    expect(page.get_by_label("Title")).to_have_value("Fog")
    assert asked == ["beforeunload"]


def test_a_storys_setup_is_saved_from_its_panel(page, narrator):
    page.goto(new_story("A door.", premise="Doors.").get_absolute_url())
    page.locator(".i-panel").click()
    page.get_by_role("button", name="Set-up", exact=True).click()
    page.get_by_role("button", name="Save this set-up as a scenario").click()
    page.get_by_role("link", name="Edit the scenario").click()
    expect(page.get_by_label("Premise")).to_have_value("Doors.")
    assert stored(Scenario.objects.get()).openings == ["A door."]
