"""The play page, as a player uses it in a browser."""

from playwright.sync_api import expect


class Reader:
    def __init__(self, page, patience=15):
        self.page = page
        self.timeout = patience * 1000
        self.log = page.get_by_role("log")
        self.box = page.get_by_label("Your move")
        self.passages = self.log.locator("article > .prose")

    def open(self, story):
        self.story = story
        self.page.goto(story.get_absolute_url())
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def play(self, *moves):
        for move in moves:
            self.box.fill(move)
            self.press("Send")
            expect(self.box).to_have_value("")
            expect(self.passages.nth(-2)).to_have_text(move, timeout=self.timeout)
            expect(self.button("Send")).to_be_enabled(timeout=self.timeout)

    def tool(self, text, name):
        turn = self.log.get_by_role("article").filter(has=self.page.get_by_text(text, exact=True))
        tool = turn.get_by_label(name, exact=True)
        tool.wait_for(state="attached")
        if tool.is_hidden():
            turn.get_by_role("button", name="More tools").click()
        tool.click()

    def edit(self, text, new, how):
        self.tool(text, "Edit")
        self.page.get_by_role("textbox", name="Text").fill(new)
        self.press(how)

    def shows(self, *texts):
        expect(self.passages).to_have_text(list(texts), timeout=self.timeout)
