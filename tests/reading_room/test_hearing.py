"""What a screen reader is given, found by watching the page's live regions."""

from playwright.sync_api import expect

from tests.factories import build_story
from tests.play.reader import Reader

WATCH = """() => {
  window.announced = [];
  const REGION = "[aria-live], [role=log], [role=status], [role=alert]";
  const spoken = (node) => node.nodeType === Node.TEXT_NODE ? node.data
    : node.ariaHidden === "true" ? "" : [...node.childNodes].map(spoken).join("");
  new MutationObserver((changes) => {
    for (const { target, type, addedNodes } of changes) {
      const place = target.closest ? target : target.parentElement;
      const region = place?.closest(REGION);
      if (!region || region.ariaLive === "off" || place.closest("[aria-hidden=true]")) continue;
      const words = [...(type === "childList" ? addedNodes : [target])].map(spoken).join("").trim();
      if (words) announced.push(words);
    }
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def announced(page):
    return page.evaluate("announced.splice(0)")


def test_a_narration_is_heard_once_and_old_turns_are_not_heard(page, narrator, standin, hold):
    reader = Reader(page).open(build_story(40))
    page.evaluate(WATCH)
    standin.say("Gulls wheel over the gulls’ rock.", drip=0.06, hold=hold, after=4)
    reader.press("Continue")
    expect(page.locator("#telling")).to_have_text("Gulls wheel over the")
    assert set(announced(page)) <= {"Reading the story", "Loading the model"}
    hold.set()
    expect(reader.passages.last).to_have_text("Gulls wheel over the gulls’ rock.")
    assert announced(page) == ["Gulls wheel over the gulls’ rock."]

    shown = reader.passages.count()
    page.locator("#scroller").evaluate("scroller => scroller.scrollTop = 0")
    expect(reader.passages).not_to_have_count(shown)
    assert announced(page) == []
    reader.press("Undo")
    expect(reader.passages.last).not_to_contain_text("Gulls")
    assert announced(page) == ["The story went back."]


def test_nothing_moves_for_whoever_asks_for_less_motion(reader, page, standin, hold):
    standin.say("Late.", hold=hold)
    reader.press("Continue")
    expect(page.locator("#telling .waiting")).to_be_visible()
    assert page.evaluate("document.getAnimations().length")
    page.emulate_media(reduced_motion="reduce")
    assert not page.evaluate("document.getAnimations().length")
