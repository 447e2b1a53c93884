from playwright.sync_api import expect

from tests.device import until


def test_the_sheet_opens_outside_a_field_and_single_keys_never_steal_typing(reader, page):
    sheet = page.get_by_role("dialog", name="Keyboard shortcuts")
    page.keyboard.type("? pw2il")
    expect(reader.box).to_have_value("? pw2il")
    expect(sheet).to_have_count(0)

    for key in ("Escape", "2", "p"):
        page.keyboard.press(key)
    expect(page.get_by_role("radio", name="Say")).to_be_checked()
    expect(page.locator("#panel")).to_be_visible()
    for key in ("Escape", "w"):
        page.keyboard.press(key)
    expect(reader.box).to_be_focused()
    expect(reader.box).to_have_value("? pw2il")

    for key in ("Escape", "?"):
        page.keyboard.press(key)
    sheet.get_by_label("Use single-key shortcuts").uncheck()
    for key in ("Escape", "p"):
        page.keyboard.press(key)
    expect(sheet).to_be_hidden()
    expect(page.locator("#panel")).to_be_hidden()


def test_continue_retry_and_stop_have_keys(reader, page, standin, hold):
    standin.say("First.")
    standin.say("Second take, stopped.", hold=hold, after=2)
    page.keyboard.press("Control+Enter")
    reader.shows("The lamp is lit.", "First.")
    page.keyboard.press("Control+Shift+Enter")
    expect(page.locator("#telling")).to_have_text("Second take,")
    page.keyboard.press("Control+.")
    reader.shows("The lamp is lit.", "Second take,")


def compose_and_enter(page, field):
    """As an input method does it: its Enter chooses the word, and has a code of its own."""
    field.focus()
    devtools = page.context.new_cdp_session(page)
    devtools.send(
        "Input.imeSetComposition", {"text": "とう", "selectionStart": 2, "selectionEnd": 2}
    )
    for key in ("Escape", "Enter"):
        pressed = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        devtools.send("Input.dispatchKeyEvent", pressed)
    devtools.send("Input.insertText", {"text": "灯"})
    field.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # Safari's comes afterwards.


def test_keys_of_an_input_method_send_and_close_nothing(reader, page):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    compose_and_enter(page, reader.box)
    expect(reader.box).to_have_value("灯")
    reader.press("Story panel", "Set-up")
    title = page.get_by_label("Title")
    title.fill("")
    compose_and_enter(page, title)
    expect(title).to_be_visible()
    expect(title).to_have_value("灯")
    assert posts == []

    title.press("Enter")
    reader.box.press("Enter")
    expect(reader.passages.nth(1)).to_have_text("灯")
    assert until(lambda: len(posts) == 2)
