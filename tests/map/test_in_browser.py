"""The map and the book, in Chromium."""

import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests import prose
from tests.browser import DESKTOP, PHONE
from tests.factories import Player, build_story
from tests.play.reader import Reader


@pytest.fixture
def player(narrator):
    player = Player()
    player.play("a", "b", "c")
    player.save_point("By the bell")
    player.undo(2)
    player.play("d")
    return player


def open_map(page, story):
    reader = Reader(page).open(story)
    if page.viewport_size == PHONE:
        reader.press("Story menu")
    reader.press("Story map")
    expect(page.locator(".at-head button")).to_be_focused()
    return reader


def test_looking_never_moves_the_head_and_going_to_a_place_on_the_map_does(page, player):
    version = player.now.head.version
    reader = open_map(page, player.story)

    page.locator(".at-end button").click()
    reader.press("Compare")
    expect(page.locator(".current .prose")).to_have_text(["d", "D"])
    kept, current = (page.locator(side).first.bounding_box() for side in (".kept", ".current"))
    assert kept["y"] == current["y"] and kept["x"] + kept["width"] < current["x"]
    assert player.now.head.version == version

    reader.press("Name")
    page.get_by_label("Name", exact=True).fill("The bell")
    page.keyboard.press("Enter")
    expect(page.locator(".at-end b")).to_have_text("The bell")
    reader.press("Go there")
    expect(page.locator("#map")).to_be_hidden()
    reader.shows("The lamp is lit.", "a", "A", "b", "B", "c", "C")


def test_the_map_follows_a_move_made_elsewhere(page, player):
    open_map(page, player.story)
    expect(page.locator(".at-head .turn")).to_have_text("3")

    Reader(page.context.new_page()).open(player.story).press("Undo")

    expect(page.locator(".at-head .turn")).to_have_text("2")
    expect(page.locator(".at-tip .turn")).to_have_text("3")
    expect(page.locator(".at-head button")).to_be_focused()


def test_the_map_works_by_keyboard_on_a_phone(browser, narrator):
    page = browser.new_page(viewport=PHONE)
    reader = open_map(page, build_story(200, forks=100))

    page.locator(".at-stretch button").first.press("Enter")
    expect(reader.button("Zoom out")).to_be_focused()
    page.locator(".at-start button").press("ArrowDown")
    first = page.locator(".at-end button").first
    expect(first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#map-chosen")).to_be_focused()
    page.keyboard.press("Escape")
    expect(first).to_be_focused()
    page.keyboard.press("Escape")
    expect(reader.button("Story menu")).to_be_focused()


@pytest.mark.parametrize(("viewport", "scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_the_map_and_the_book_are_accessible_and_fit(browser, player, viewport, scheme):
    page = browser.new_page(viewport=viewport, color_scheme=scheme)

    def check(shown):
        expect(page.locator(shown).first).to_be_visible()
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()
        for part in page.locator("html, #map, #map-view, .turns").all():
            assert part.evaluate("part => part.scrollWidth <= part.clientWidth")

    reader = open_map(page, player.story)
    check(".stops")
    page.locator(".at-end button").click()
    reader.press("Compare")
    check(".both")
    reader.press("List")
    check("#map .card")
    reader.press("Close the map")
    if viewport is PHONE:
        reader.press("Story menu")
    page.get_by_role("link", name="Read as a book").click()
    check("#book")


def test_the_book_prints_whole_on_white_with_margins(browser, narrator):
    story = build_story(105, prose=[*(next(prose.replies(n))[:200] for n in range(104)), "Finis."])
    page = browser.new_page(color_scheme="dark")
    page.add_init_script("window.print = () => document.body.dataset.printed = 'yes'")
    page.goto(f"{story.get_absolute_url()}read/")

    page.get_by_role("link", name="Print it all").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "yes")
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4", print_background=True))

    texts = [sheet.get_textpage().get_text_range().strip() for sheet in sheets]
    assert texts[0] == story.title
    assert "Finis." in texts[-1] and not any("Print" in text for text in texts)
    image = sheets[2].render().to_pil().convert("L")
    left, top, right, bottom = image.point(lambda grey: 255 - grey).getbbox()
    assert min(left, top, image.width - right, image.height - bottom) > 25
    assert image.getextrema()[0] < 80
