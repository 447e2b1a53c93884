"""Several browsers in one story, on a plain-http name, which is not a secure context."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.browser import HOME_NAME, PHONE, Watch
from tests.play.reader import Reader

OPENING = "The lamp is lit."
PASSWORD = "seven grey herons"


@pytest.fixture
def home(chromium, server, narrator):
    User.objects.create_superuser("Keeper", password=PASSWORD)
    with Watch(chromium, f"http://{HOME_NAME}:{server.port}") as watch:
        yield watch


def sign_in(page, member, story):
    member.set_password(PASSWORD)
    member.save()
    page.goto(f"/sign-in/?next={story.get_absolute_url()}")
    page.get_by_label("Name").fill(member.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("log")).to_be_visible(timeout=15_000)
    assert not page.evaluate("isSecureContext")
    return Reader(page)


def leave(page):
    page.goto("/")
    page.context.clear_cookies()


def test_two_people_play_one_story_and_neither_loses_a_word(home, family, standin, hold):
    story, *members = family
    ada = sign_in(home.new_page(), members[0], story)
    sam = sign_in(home.new_page(viewport=PHONE, has_touch=True), members[1], story)
    expect(ada.page.get_by_label("Who else is here")).to_have_text("Sam is here")
    sam.press("Story menu", "Your character")
    sam.page.get_by_label("Name", exact=True).fill("Bram")
    sam.press("Save")
    expect(sam.page.get_by_role("dialog")).to_be_hidden()
    ada.box.fill("I climb.")
    expect(sam.page.get_by_label("Who else is here")).to_have_text("Ada is typing")

    home.allow("409 (Conflict)")
    on_its_way = []
    ada.page.route("**/send/", lambda route: on_its_way.append(route))
    ada.press("Send")
    standin.say("The door creaks open.", hold=hold, after=2)
    sam.box.fill("I knock.")
    sam.press("Send")
    expect(ada.page.locator("#telling")).to_have_text("The door")
    on_its_way[0].continue_()

    expect(ada.page.locator("#notice")).to_contain_text("Sam made a move just before you")
    expect(ada.box).to_have_value("I climb.")
    ada.page.unroute("**/send/")
    hold.set()
    standin.say("The stair groans.")
    ada.press("Send")
    for reader in (ada, sam):
        reader.shows(OPENING, "I knock.", "The door creaks open.", "I climb.", "The stair groans.")
        expect(reader.log.locator(".by:visible")).to_have_text(["Bram Sam", "Ada"])
    sam.press("Undo")
    ada.shows(OPENING, "I knock.", "The door creaks open.")
    expect(ada.page.locator("#deed")).to_have_text("Sam undid a turn")
    expect(sam.page.locator("#deed")).to_be_empty()


def test_a_reader_follows_with_no_controls_until_access_changes(home, family, open_story):
    story, ada, _, gran = family
    reader = sign_in(home.new_page(viewport=PHONE, color_scheme="dark"), gran, story)

    open_story(story, ada).play("I climb.")

    reader.shows(OPENING, "I climb.", "The story goes on, part 1.")
    buttons = reader.page.get_by_role("button").evaluate_all("all => all.map((b) => b.ariaLabel)")
    assert set(buttons) == {"Story menu", "Text, theme and voice", "Story panel", "Listen"}
    expect(reader.box).to_be_hidden()
    story.shares.filter(member=gran).update(may_play=True)
    expect(reader.box).to_be_visible(timeout=15_000)
    home.allow("404 (Not Found)", "WebSocket", "[object Event]")
    story.shares.filter(member=gran).delete()
    expect(reader.page.get_by_text("no longer open to you")).to_be_visible(timeout=15_000)
    expect(reader.box).to_be_hidden()


def test_a_draft_is_its_members_own_and_a_solo_story_shows_no_company(home, family):
    story, ada, sam, _ = family
    page = home.new_page()
    sign_in(page, sam, story).box.fill("A secret.")
    leave(page)

    reader = sign_in(page, ada, story)

    expect(reader.box).to_have_value("")
    reader.play("I climb.")
    company = page.locator(":is(.by, #character, #deed, #here):visible")
    expect(company).to_have_count(3)
    leave(page)
    expect(sign_in(page, sam, story).box).to_have_value("A secret.")
    leave(page)
    sign_in(page, ada, story)
    story.shares.all().delete()
    expect(company).to_have_count(0, timeout=15_000)
