import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from storyteller.painting.models import Art, PictureServer
from tests.browser import PHONE
from tests.factories import Player
from tests.painting.helpers import SCENE, WRITTEN
from tests.standin.easels import ComfyUI

pytestmark = pytest.mark.usefixtures("narrator", "artist")
on_comfyui = pytest.mark.parametrize("easel", [ComfyUI], indirect=True)


@pytest.fixture
def story(transactional_db):
    player = Player()
    player.send("I look.", reply="A wreck drifts by.")
    return player.story


def scene(page):
    return page.locator("#passages").get_by_alt_text(SCENE["caption"])


def press(page, name, within="#play"):
    page.locator(within).get_by_role("button", name=name, exact=True).last.click()


def assert_accessible(page, part):
    results = Axe().run(page, context=part)
    assert not results.violations_count, results.generate_report()


@on_comfyui
def test_a_picture_is_seen_on_each_device_follows_undo_and_travels(browser, story, easel, hold):
    Art.objects.create(story=story, style="ink wash")
    easel.hold, page, phone = hold, browser.new_page(), browser.new_page(viewport=PHONE)
    for device in (page, phone):
        device.goto(story.get_absolute_url())

    page.get_by_role("button", name="Illustrate this").last.press("Enter")
    expect(phone.locator("#passages .painting")).to_contain_text("Painting…")
    expect(page.locator("#passages").get_by_role("button", name="Cancel")).to_be_focused()
    hold.set()
    for device in (page, phone):
        expect(scene(device)).to_be_visible()
        expect(device.locator(".painting")).to_have_count(0)
    expect(page.get_by_role("button", name="Paint again")).to_be_focused()

    press(page, "Undo")
    expect(scene(phone)).to_have_count(0)
    press(phone, "Redo")
    expect(scene(page)).to_be_visible()

    if page.locator("#panel").is_hidden():
        press(page, "Story panel")
    press(page, "Set-up")
    with page.expect_download() as download:
        press(page, "Download")
    page.goto("/import/")
    page.locator("[type=file]").set_input_files(download.value.path())
    page.locator("#results").get_by_role("link", name=story.title).click()

    expect(scene(page)).to_have_js_property("complete", True)
    assert scene(page).evaluate("image => image.naturalWidth") > 0
    assert not page.url.endswith(story.get_absolute_url())
    press(page, "Paint again")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value(f"ink wash. {WRITTEN}")
    assert len(easel.painted) == 1 and Art.objects.filter(style="ink wash").count() == 2


@on_comfyui
def test_a_painting_is_cancelled_fails_and_is_tried_again(page, story, easel, hold):
    easel.hold = hold
    page.goto(story.get_absolute_url())
    press(page, "Illustrate this")
    expect(page.locator("#passages .painting")).to_contain_text("Painting…")
    press(page, "Undo")
    expect(page.locator("#passages .painting")).to_have_count(0)
    press(page, "Redo")
    press(page, "Cancel", within="#passages")
    expect(page.locator("#passages .painting")).to_have_count(0)

    easel.trouble = "error"
    hold.set()
    press(page, "Illustrate this")
    expect(page.locator("#passages .painting")).to_contain_text("out of memory")
    assert_accessible(page, "#passages")
    easel.trouble = ""
    press(page, "Try again")
    page.get_by_label("Prompt", exact=True).fill("a wreck at dawn")
    assert_accessible(page, "#dialog")
    press(page, "Paint", within="#dialog")

    expect(scene(page)).to_be_visible()
    expect(page.locator("#dialog")).to_be_hidden()
    assert story.pictures.get().prompt == "a wreck at dawn"


def test_a_server_is_set_up_and_a_portrait_painted(page, story):
    page.goto(story.get_absolute_url())
    expect(page.get_by_role("button", name="Illustrate this")).to_have_count(0)
    with ComfyUI() as easel:
        page.goto("/settings/")
        settings = page.locator("#painter")
        settings.get_by_role("radio", name="ComfyUI").check()
        settings.get_by_label("Address").fill(easel.url)
        settings.get_by_role("button", name="Test the picture server").click()
        expect(settings).to_contain_text("Connected to ComfyUI")
        assert_accessible(page, "#painter")
        assert not PictureServer.objects.exists()
        settings.get_by_role("button", name="Apply").click()
        expect(settings).to_contain_text("Applied")

        page.goto(story.get_absolute_url())
        if page.locator("#panel").is_hidden():
            press(page, "Story panel")
        press(page, "Pictures")
        page.get_by_label("Art style").fill("ink wash")
        press(page, "Apply", within="#art")
        expect(page.locator("#art")).to_contain_text("Applied")
        press(page, "You", within="#panel")
        page.get_by_label("Appearance").fill("a grey beard")
        press(page, "Paint a portrait")
        press(page, "Paint", within="#dialog")

        expect(page.locator("#panel .cameo img")).to_be_visible()
        [painted] = easel.painted
        assert painted.prompt.startswith("ink wash") and painted.prompt.endswith("a grey beard")
