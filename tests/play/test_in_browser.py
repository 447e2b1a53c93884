import re

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE
from tests.factories import build_story, new_story
from tests.play.reader import Reader

OPENING = "The lamp is lit."
SERVER_DOWN = ("ERR_CONNECTION_REFUSED", "WebSocket", "[object Event]", "htmx:sendError")


@pytest.fixture
def reader(page, narrator, standin, browser):
    browser.allow("409 (Conflict)")
    standin.respond = lambda body: body["messages"][-1]["content"].split()[-3].upper()
    return Reader(page).open(new_story(OPENING))


def test_a_story_is_played_undone_forked_and_reopened(reader, standin, server, browser):
    reader.play("a", "b", "c")
    reader.press("Undo", "Undo")
    reader.shows(OPENING, "a", "A")
    reader.press("Redo")
    reader.shows(OPENING, "a", "A", "b", "B")
    standin.say("Another B")
    reader.press("Retry")
    reader.shows(OPENING, "a", "A", "b", "Another B")
    expect(reader.log).to_contain_text("‹ 2/2 ›")
    reader.press("Undo")
    expect(reader.button("Redo")).to_be_enabled()
    reader.play("d")
    expect(reader.button("Redo")).to_be_disabled()
    reader.press("Undo")
    reader.shows(OPENING, "a", "A")

    browser.allow(*SERVER_DOWN)
    server.restart()
    reader.page.goto("/")
    reader.page.get_by_role("link", name="The Lighthouse").click()

    reader.shows(OPENING, "a", "A")
    reader.press("Redo")
    reader.shows(OPENING, "a", "A", "d", "D")
    reader.press("Story panel")
    reader.page.get_by_role("listitem").filter(has_text="–4").get_by_text("Restore").click()
    reader.shows(OPENING, "a", "A", "b", "B")
    reader.press("Redo")
    reader.shows(OPENING, "a", "A", "b", "B", "c", "C")


def test_the_narrator_opens_a_story_started_from_nothing(page, narrator, standin):
    standin.say("Once, there was a door.")
    page.goto("/")

    page.locator("form button.primary").first.click()

    Reader(page).shows("Once, there was a door.")


def test_ten_quick_presses_of_undo_are_ten_undos(page, narrator):
    reader = Reader(page).open(build_story(40))

    reader.button("Undo").click(click_count=10)

    expect(reader.passages.last).to_have_text("The tale goes on (30).")
    reader.button("Undo").click(click_count=35)
    reader.shows("The tale goes on (1).")
    expect(reader.button("Undo")).to_be_disabled()


def test_the_keys_move_the_head_only_when_there_is_no_typing_to_undo(reader):
    keyboard = reader.page.keyboard
    reader.play("a", "b")

    keyboard.press("Control+z")
    reader.shows(OPENING, "a", "A")
    keyboard.press("Control+Shift+Z")
    reader.shows(OPENING, "a", "A", "b", "B")
    keyboard.type("x")
    keyboard.press("Control+z")
    expect(reader.box).to_have_value("")
    reader.shows(OPENING, "a", "A", "b", "B")
    keyboard.press("Control+z")
    reader.shows(OPENING, "a", "A")


def test_the_box_keeps_its_focus_and_draft_through_a_narration_and_a_reload(reader, standin, hold):
    standin.say("One two three four.", hold=hold, after=2)
    reader.box.fill("Count.")
    reader.press("Send")
    expect(reader.log).to_contain_text("One two")

    expect(reader.box).to_be_focused()
    reader.page.get_by_label("Say").check()
    reader.box.press_sequentially("Next")
    reader.box.press("Enter")
    expect(reader.page.locator("#notice")).to_contain_text("still writing")
    reader.page.reload()

    expect(reader.box).to_have_value("Next")
    expect(reader.page.get_by_label("Say")).to_be_checked()
    expect(reader.log).to_contain_text("One two")
    hold.set()
    reader.shows(OPENING, "Count.", "One two three four.")


def test_each_tab_keeps_its_own_draft(reader):
    reader.box.fill("first")
    other = Reader(reader.page.context.new_page()).open(reader.story)
    expect(other.box).to_have_value("first")
    other.box.fill("second")

    reader.page.reload()

    expect(reader.box).to_have_value("first")


def test_unsaved_words_in_a_panel_or_an_edit_are_not_dropped_unasked(reader):
    page, asked = reader.page, []
    page.on("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    reader.press("Story panel", "Set-up")
    page.get_by_label("Premise").fill("A drowned town.")

    reader.press("Prompt")
    reader.tool(OPENING, "Edit")
    page.get_by_role("textbox", name="Text").fill("Changed.")
    page.keyboard.press("Escape")

    expect(page.get_by_role("textbox", name="Text")).to_be_visible()
    expect(page.get_by_label("Premise")).to_have_value("A drowned town.")
    assert len(asked) == 2


def test_stop_keeps_the_words(reader, standin, hold):
    standin.say("One two three.", hold=hold, after=2)
    reader.press("Continue")
    expect(reader.log).to_contain_text("One two")

    reader.press("Stop")

    reader.shows(OPENING, "One two")


def test_a_second_tab_follows_and_a_stale_one_loses_nothing(reader, browser):
    live = Reader(browser.new_page()).open(reader.story)
    cut_off = browser.new_page()
    cut_off.route_web_socket(re.compile("socket"), lambda socket: None)
    with cut_off.expect_response(re.compile("now/")):
        stale = Reader(cut_off).open(reader.story)

    reader.play("a")

    live.shows(OPENING, "a", "A")
    stale.shows(OPENING)
    stale.box.fill("mine")
    stale.press("Send")
    expect(cut_off.locator("#notice")).to_contain_text("moved on")
    stale.shows(OPENING, "a", "A")
    expect(stale.box).to_have_value("mine")


def test_a_page_outlives_a_restart(reader, server, browser):
    browser.allow(*SERVER_DOWN)
    server.stop()
    reader.box.fill("a")
    reader.press("Send")
    expect(reader.page.locator("#notice")).to_contain_text("not answering")

    server.start()
    reader.press("Send")

    reader.shows(OPENING, "a", "A")


def test_older_turns_load_on_scrolling_up_and_the_stream_leaves_the_reader_there(
    page, narrator, standin, hold
):
    reader = Reader(page).open(build_story(50))
    expect(reader.passages).to_have_count(30)
    standin.say("Far below.\n\n" * 12, hold=hold, after=1)
    reader.press("Continue")
    expect(reader.log.get_by_text("Far")).to_be_in_viewport()
    oldest = reader.log.get_by_text(reader.passages.first.inner_text())

    page.locator("#scroller").evaluate("scroller => scroller.scrollTop = 0")

    expect(reader.passages).to_have_count(60)
    hold.set()
    expect(reader.passages).to_have_count(61)
    expect(oldest).to_be_in_viewport()
    reader.press("Go to the newest words")
    expect(reader.log.get_by_text("Far below.").last).to_be_in_viewport()


def test_rewrite_makes_a_take_and_the_stepper_returns_to_the_old_future(reader):
    reader.play("a", "b")

    reader.edit("a", "z", "Rewrite")

    reader.shows(OPENING, "z", "Z")
    reader.play("y")
    reader.press("Previous take")
    reader.shows(OPENING, "a", "A", "b", "B")


def test_correct_keeps_what_follows_and_can_be_put_back(reader):
    reader.play("a", "b")

    reader.edit("A", "Better", "Correct")

    reader.shows(OPENING, "a", "Better", "b", "B")
    reader.tool("Better", "Edit")
    reader.page.get_by_text("Earlier wordings").click()
    reader.press("Put back")
    reader.shows(OPENING, "a", "A", "b", "B")


def test_correct_asks_when_unseen_story_follows(reader):
    reader.play("a", "b")
    reader.press("Undo")
    reader.shows(OPENING, "a", "A")

    reader.edit("A", "Better", "Correct")

    expect(reader.button("Rewrite instead")).to_be_visible()
    reader.press("Correct it for those storylines too")
    reader.shows(OPENING, "a", "Better")
    reader.press("Redo")
    reader.shows(OPENING, "a", "Better", "b", "B")


def test_save_points_and_storylines_are_restored_renamed_and_discarded(reader, standin):
    page = reader.page
    reader.play("a", "b")
    reader.tool("B", "Save point")
    page.get_by_label("Name").fill("By the bell")
    page.keyboard.press("Enter")
    standin.say("Other")
    reader.tool("A", "Retry from here")
    reader.shows(OPENING, "a", "Other")
    reader.press("Story panel")
    cards = page.locator("#panel").get_by_role("listitem")

    cards.filter(has_text="By the bell").get_by_text("Restore").click()
    reader.shows(OPENING, "a", "A", "b", "B")
    cards.filter(has_text="Other").get_by_text("Rename").click()
    page.get_by_label("Name", exact=True).fill("The other way")
    page.keyboard.press("Enter")
    cards.filter(has_text="The other way").get_by_text("Restore").click()
    reader.shows(OPENING, "a", "Other")
    cards.filter(has_text="Turns 2–3").get_by_text("Discard").click()

    expect(page.get_by_role("dialog")).to_contain_text(re.compile("2 turns.*By the bell", re.S))
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    expect(cards).to_have_count(0)
    reader.shows(OPENING, "a", "Other")


def test_text_size_and_theme_are_remembered(reader):
    reader.press("Text, theme and voice", "A+ Larger text", "Dark")

    reader.page.reload()

    expect(reader.passages.first).to_have_css("font-size", "21px")
    expect(reader.page.locator("body")).to_have_css("background-color", "rgb(27, 25, 23)")


def test_a_phone_has_large_targets_and_no_sideways_scroll(browser, narrator):
    page = browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    Reader(page).open(build_story(3, takes=2, prose=["Unbroken" * 30]))

    boxes = [each.bounding_box() for each in page.locator("button, a, input, textarea").all()]

    shown = [box for box in boxes if box]
    assert len(shown) > 20
    assert min(min(box["width"], box["height"]) for box in shown) >= 44
    assert max(box["x"] + box["width"] for box in shown) <= PHONE["width"]
    assert page.locator("#scroller").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_a_change_too_large_for_the_socket_still_reaches_another_tab(page, device):
    reader = Reader(page).open(device.story)
    reader.play("I wait.")

    device.note(device.http.get("").text)
    device.do("correct", passage=device.passage("I wait."), text="I wait. " * 9000 + "Done.")

    expect(reader.passages.nth(1)).to_contain_text("Done.")
