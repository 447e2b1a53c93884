import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth.models import User
from playwright.sync_api import expect

from stories.pictures import scenes
from tests.browser import PHONE
from tests.bundles.helpers import full_story
from tests.factories import Player, build_story
from tests.pictures.helpers import cleaned, plain
from tests.play.reader import Reader


def chosen(data, name="photo.png"):
    return {"name": name, "mimeType": "image/png", "buffer": data}


def test_a_picture_is_attached_undone_redone_exported_and_imported_on_two_devices(
    browser, narrator
):
    player = Player()
    player.play("a")
    desk = Reader(browser.new_page()).open(player.story)
    phone = Reader(browser.new_page(viewport=PHONE, has_touch=True)).open(player.story)

    desk.tool("A", "Picture")
    desk.page.get_by_label("Choose a picture").set_input_files(chosen(b"<svg/>"))
    expect(desk.page.get_by_role("dialog")).to_contain_text("It is an SVG drawing")
    desk.page.get_by_label("Choose a picture").set_input_files(chosen(plain(size=(1600, 900))))
    desk.page.get_by_label("What it shows").fill("A red sky")
    desk.press("Save")
    skies = [each.log.get_by_role("img", name="A red sky") for each in (desk, phone)]
    for sky in skies:
        expect(sky).to_be_visible()
        sky.evaluate("image => image.decode()")
    assert [sky.evaluate("image => image.currentSrc").split("=")[1] for sky in skies] == [
        "800",
        "480",
    ]

    phone.press("Undo")
    for sky in skies:
        expect(sky).to_have_count(0)
    desk.press("Redo")
    skies[1].click()
    expect(phone.page.get_by_role("dialog").get_by_role("img", name="A red sky")).to_be_visible()

    desk.press("Story panel", "Set-up")
    with desk.page.expect_download() as download:
        desk.press("Download")
    phone.page.goto("/import/")
    phone.page.locator("[type=file]").set_input_files(download.value.path())
    expect(phone.page.locator("#results")).to_contain_text("1 picture")
    phone.page.get_by_role("link", name="The Lighthouse").click()
    skies[1].evaluate("image => image.decode()")
    assert not phone.page.url.endswith(player.story.get_absolute_url())


def test_a_move_waits_for_its_picture_and_takes_it(page, narrator, standin):
    reader, on_its_way = Reader(page).open(Player().story), []
    page.get_by_label("Add a picture").set_input_files(chosen(plain("blue")))
    reader.press("Remove the picture from your move")
    expect(page.locator("#waiting")).to_be_empty()
    page.route("**/for-move/", lambda route: on_its_way.append(route))
    page.get_by_label("Add a picture").set_input_files(chosen(plain()))
    reader.box.fill("I hold up the map.")
    reader.press("Send")
    expect(page.locator("#waiting.htmx-request")).to_have_count(1)
    assert reader.story.passages.count() == 2

    on_its_way[0].continue_()

    expect(page.locator("article.do .plate img")).to_be_visible()
    expect(page.locator("#waiting")).to_be_empty()


def test_a_picture_that_comes_does_not_move_what_is_being_read(browser, narrator):
    story = build_story(14, prose=["The fog comes in. " * 20])
    painter = Reader(browser.new_page()).open(story)
    reader = Reader(browser.new_page()).open(story)
    reader.page.evaluate("document.fonts.ready")

    def stays(words, pictured):
        before, count = words.bounding_box()["y"], reader.log.locator(".plate").count()
        turn = painter.log.get_by_role("article").nth(pictured)
        for name in ("More tools", "Picture"):
            turn.get_by_role("button", name=name, exact=True).click()
        painter.page.get_by_label("Choose a picture").set_input_files(
            chosen(plain(size=(900, 600)))
        )
        expect(reader.log.locator(".plate")).to_have_count(count + 1)
        expect(painter.button("Save")).to_be_visible()
        painter.press("Close")
        return abs(words.bounding_box()["y"] - before) <= 1

    assert stays(reader.passages.last, pictured=-1)
    painter.play("I go on.")
    expect(reader.passages.last).to_be_in_viewport()
    assert stays(reader.passages.last, pictured=0)
    reader.passages.nth(12).evaluate("words => words.scrollIntoView()")
    expect(reader.button("Go to the newest words")).to_be_visible()
    assert stays(reader.passages.nth(12), pictured=2)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_gallery_and_its_dialogs_pass_axe_and_fit_a_phone(browser, narrator, theme):
    story = full_story()
    scenes.attach(story.passages.get(text="D"), cleaned(size=(2000, 1000)))
    reader = Reader(browser.new_page(viewport=PHONE, color_scheme=theme)).open(story)
    page = reader.page

    def check(text, where="#dialog"):
        expect(page.locator(where)).to_contain_text(text)
        found = Axe().run(page, where)
        assert not found.violations_count, found.generate_report()
        assert page.locator(where).evaluate("box => box.scrollWidth <= box.clientWidth")

    reader.press("Story panel", "Pictures")
    check("Gallery", "#panel-body")
    reader.press("Turn 5")
    check("Turn 5")
    page.keyboard.press("ArrowLeft")
    check("Turn 2")
    page.get_by_role("dialog").get_by_role("button", name="Edit").click()
    check("What it shows")
    reader.press("Close", "Mara")
    check("Appearance")


PASTE = """(box, bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_a_pasted_portrait_comes_beside_its_players_moves(page, narrator):
    player = Player()
    player.play("a")
    player.story.shares.create(member=User.objects.create(username="Sam"), may_play=True)
    reader = Reader(page).open(player.story)
    reader.press("Your character", "Portrait")
    page.get_by_label("Appearance").fill("Red all over.")

    page.get_by_label("Appearance").evaluate(PASTE, list(plain()))

    expect(page.locator(".by .face")).to_have_count(1)
    assert player.story.cast.get(is_persona=True).appearance == "Red all over."
    reader.press("Close")
    reader.box.evaluate(PASTE, 51 * 2**20)
    expect(page.locator("#notice")).to_contain_text("limit of 50 MB")
