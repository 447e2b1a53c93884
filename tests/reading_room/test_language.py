import re
from itertools import count

import pytest
from playwright.sync_api import expect

from stories import languages
from tests.device import text_of
from tests.factories import build_story, new_story
from tests.memory.sitting import parrot, sit, summaries_asked, telling  # noqa: F401
from tests.play.reader import Reader

# ruff: noqa: F811

WRITTEN = {
    "en": "You stand at the foot of the lighthouse, and the door is open.",
    "fr": "Tu es au pied du phare, et la porte est ouverte.",
    "es": "Estás al pie del faro, y hay una botella en los escalones.",
    "de": "Du stehst vor dem Leuchtturm, und die Tür ist offen.",
    "pt": "Você está ao pé do farol, e a porta não fecha com o vento.",
    "ru": "Ты стоишь у маяка.",
    "uk": "Ти стоїш біля маяка.",
    "ar": "تقف عند سفح المنارة والباب مفتوح.",
    "fa": "پای فانوس دریایی ایستاده‌ای.",
    "he": "אתה עומד למרגלות המגדלור.",
    "ja": "あなたは灯台の下に立っている。",
    "ko": "당신은 등대 아래에 서 있다.",
    "zh-hans": "你站在灯塔下，门开着。",
    "zh-hant": "你站在燈塔下，門開著。",
}


@pytest.mark.parametrize("code", WRITTEN)
def test_a_language_is_told_from_its_words_unless_one_is_chosen(code):
    assert languages.of("", "", WRITTEN[code]) == code
    assert languages.of("sw", WRITTEN[code]) == "sw"


@pytest.mark.parametrize("text", ["", "Mara.", "Seisot majakan juurella.", "Стоиш пред фара."])
def test_no_language_is_guessed_from_too_little(text):
    assert languages.of("", text) == ""


@pytest.mark.parametrize("set_up", [{"language": "fr"}, {"premise": WRITTEN["fr"]}, {}])
def test_no_english_comes_between_the_passages_of_a_french_story(sit, standin, set_up):
    standin.respond = lambda body: "Rien."
    sitting = sit(new_story("Oui." if set_up else WRITTEN["fr"], **set_up))
    for kind in ("do", "say", "story"):
        sitting.do("send", kind=kind, text="Je monte.")
    sitting.do("continue")
    system, *story = standin.narrations[-1]["messages"]
    assert ("story, in French, in" in system["content"]) == ("language" in set_up)
    assert not re.search(r"\b(I|the|story|What|This)\b", text_of({"messages": story}))
    assert story[-1]["content"] == "Continue l'histoire."
    for earlier in standin.narrations:
        assert earlier["messages"] == [system, *story][: len(earlier["messages"])]


def test_a_language_with_no_cues_of_its_own_is_named(sit, standin):
    sit(new_story("Niin.", language="fi")).do("continue")
    assert standin.narrations[0]["messages"][-1]["content"].endswith("Write in Finnish.")


@pytest.mark.parametrize("language", ["de", ""])
def test_summaries_are_asked_for_in_the_storys_language(sit, standin, language):
    standin.answer = parrot
    sit(build_story(30, prose=(telling(n) for n in count(1)), language=language)).settle()
    in_german = {text_of(body).endswith("Write in German.") for body in summaries_asked(standin)}
    assert in_german == {language == "de"}


def test_the_prose_takes_the_language_and_is_never_slanted_by_the_browser(page, narrator, standin):
    reader = Reader(page).open(new_story())
    standin.say(WRITTEN["he"])
    reader.play("אני עולה.")
    expect(reader.passages.first).to_have_attribute("lang", "he")
    expect(reader.log.get_by_role("article").first).to_have_css("direction", "rtl")
    expect(reader.passages.first).to_have_css("font-synthesis-style", "none")
    reader.press("Story panel", "Set-up")
    page.get_by_label("Language").select_option("ja")
    reader.press("Save")
    expect(reader.box).to_have_attribute("lang", "ja")
    page.reload()
    expect(reader.passages.first).to_have_attribute("lang", "ja")
