from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from stories.models import Head
from tests.browser import PHONE
from tests.factories import Player, build_story, new_story
from tests.household.family import QUICK_HASHER, householder, member, phone


def test_i_can_search_look_and_go_there_by_keyboard(page, narrator):
    player = Player(build_story(30))
    page.goto(player.story.get_absolute_url())
    page.get_by_label("Your move").press_sequentially("a/b")
    expect(page.get_by_label("Your move")).to_have_value("a/b")

    page.get_by_label("Your move").clear()
    page.keyboard.press("/")
    expect(page.get_by_label("Words to find")).to_be_focused()
    page.keyboard.type("tale")
    page.get_by_role("button", name="More results").press("Enter")
    expect(page.locator(".hit")).to_have_count(30)
    expect(page.get_by_role("button", name="Turn 10 ")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("dialog mark")).to_have_text("tale")
    assert player.now.head.passage.turn == 30

    page.get_by_role("button", name="Go here").press("Enter")

    expect(page.locator("#passages article").last).to_contain_text("The tale goes on (10).")
    expect(page.locator(".hit")).to_have_count(10)


def test_the_library_leads_from_a_word_to_its_passage_on_a_phone(browser, narrator):
    new_story("An otter dives.", title="River")
    new_story("Dust.", title="Desert")
    page = browser.new_page(viewport=PHONE)
    page.goto("/")

    page.get_by_label("Find a story").fill("riv")
    expect(page.locator(".book h2")).to_have_text(["River"])
    page.get_by_label("Find a story").fill("otter")
    page.get_by_role("link", name="Search inside the stories for “otter”").click()
    page.get_by_role("link", name="An otter dives.").click()

    expect(page.locator("dialog mark")).to_have_text("otter")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_reader_has_search_and_the_gallery_but_no_move_and_no_map(settings, browser, narrator):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    householder()
    story = new_story("An otter dives.")
    guest = phone(story.shares.create(member=member("guest")).member)
    page, cookie = browser.new_page(), guest.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies(
        [{"name": cookie.key, "value": cookie.value, "domain": "127.0.0.1", "path": "/"}]
    )
    page.goto(story.get_absolute_url())

    page.get_by_label("Search this story").click()
    page.get_by_label("Words to find").fill("otter")
    page.locator(".hit").click()

    expect(page.locator("#dialog button")).to_have_text(["Close"])
    page.keyboard.press("Escape")
    page.get_by_label("Close the panel").click()
    expect(page.get_by_label("Story panel")).to_be_focused()

    expect(page.get_by_label("Story map")).to_be_hidden()
    page.get_by_label("Story panel").click()
    expect(page.locator("#panel [data-tab]")).to_have_text(["Pictures"])
    expect(page.locator("#panel-body h2")).to_have_text(["Gallery"])


def test_a_recap_stays_dismissed_until_the_next_absence_and_goes_with_a_move(page, narrator):
    story, recap = build_story(6), page.get_by_role("region", name="Previously")

    def come_back(days):
        Head.objects.update(played_at=timezone.now() - timedelta(days=days))
        page.goto(story.get_absolute_url())
        expect(recap).to_be_in_viewport(ratio=1)

    come_back(9)
    page.get_by_label("Dismiss the recap").click()
    page.reload()
    expect(page.locator("#recap")).to_be_attached()
    expect(recap).to_be_hidden()

    come_back(4)
    page.get_by_role("button", name="Undo").click()
    expect(recap).to_be_hidden()
