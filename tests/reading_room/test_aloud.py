import json
import threading

import pytest
from playwright.sync_api import expect

from tests.factories import new_story
from tests.play.reader import Reader

CLOUD = {"name": "Cloud", "lang": "en-US", "localService": False, "default": True}
VOICES = [
    CLOUD,
    {"name": "Nuage", "lang": "fr-FR", "localService": False},
    {"name": "Amélie", "lang": "fr_CA", "localService": True},
    {"name": "Daniel", "lang": "en-GB", "localService": True},
    {"name": "Sam", "lang": "en-US", "localService": True},
    {"name": "Kyoko", "lang": "ja-JP", "localService": True},
]
# As in Chromium, the voices come a moment after they are first asked for.
SPEECH = """(all) => {
  let voices = [], current;
  const speech = Object.assign(new EventTarget(), {
    said: [], cancels: 0, endsAtOnce: true,
    getVoices() {
      if (!voices.length) setTimeout(() => {
        if (voices.length) return;
        voices = all.map((voice) => ({ default: false, voiceURI: voice.name, ...voice }));
        speech.dispatchEvent(new Event("voiceschanged"));
      });
      return voices;
    },
    speak(utterance) {
      current = utterance;
      speech.said.push([utterance.text, utterance.voice?.name, utterance.rate]);
      if (speech.endsAtOnce) setTimeout(() => utterance.onend());
    },
    cancel() { speech.cancels += 1; current.onerror({ error: "interrupted" }); },
    finish() { speech.endsAtOnce = true; current.onend(); },
  });
  Object.defineProperty(window, "speechSynthesis", { value: speech });
  window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
}"""


class Listener(Reader):
    def speech(self, expression):
        return self.page.evaluate(f"speechSynthesis.{expression}")

    def hears(self, *sentences):
        for _ in range(500):
            if len(self.speech("said")) >= len(sentences):
                break
            self.page.wait_for_timeout(20)
        assert [text for text, *_ in self.speech("said")] == list(sentences)

    def follow(self, sample):
        self.press("Text, theme and voice")
        self.page.get_by_label("Read each new turn aloud").check()
        self.hears(sample)
        expect(self.button("Stop reading")).to_be_hidden()
        self.page.keyboard.press("Escape")
        self.speech("said = []")


@pytest.fixture
def listen(page, narrator):
    def listen(opening="The lamp is lit.", voices=VOICES, **fields):
        page.add_init_script(f"({SPEECH})({json.dumps(voices)})")
        return Listener(page).open(new_story(opening, **fields))

    return listen


def test_a_narration_is_read_as_it_streams_each_sentence_once(listen, standin, hold):
    reader = listen()
    reader.follow("The lamp is lit.")
    text = "Mr. Gull lands. *It is late. It is late.* “Well?”\n\nThe tide turns"
    standin.say(text, hold=hold, after=7, drip=0.06)
    reader.press("Continue")
    reader.hears("Mr. Gull lands.", "It is late.")
    hold.set()
    reader.hears("Mr. Gull lands.", "It is late.", "It is late.", "“Well?”", "The tide turns")
    assert {voice for _, voice, _ in reader.speech("said")} == {"Sam"}


@pytest.mark.parametrize(
    ("control", "is_streaming"), [("Stop", 1), ("Undo", 1), ("Undo", 0), ("Retry", 0)]
)
def test_reading_stops_on(listen, standin, control, is_streaming):
    reader, hold = listen(), threading.Event()
    reader.follow("The lamp is lit.")
    reader.speech("endsAtOnce = false")
    standin.say("One. Two. Three. Four.", hold=hold if is_streaming else None, after=3)
    standin.say("Again.", hold=hold)
    reader.box.fill("I wait.")
    reader.press("Send")
    reader.hears("One.")
    reader.press(control)
    expect(reader.button("Stop reading")).to_be_hidden()
    assert reader.speech("cancels") == 1
    reader.speech("finish()")
    reader.hears("One.")
    hold.set()


def test_any_passage_is_read_in_the_chosen_voice_and_the_script_waits_until_then(listen, page):
    reader = listen("The lamp is lit. You wait.")
    loaded = "performance.getEntriesByType('resource').some(({name}) => name.includes('aloud'))"
    reader.play("I climb.")
    assert not page.evaluate(loaded)
    reader.tool("I climb.", "Listen")
    reader.hears("I climb.")
    assert page.evaluate(loaded)
    reader.press("Text, theme and voice")
    expect(page.get_by_role("combobox", name="Voice").locator("option")).to_have_text(
        ["Sam", "Daniel"]
    )
    page.get_by_role("combobox", name="Voice").select_option("Daniel")
    page.get_by_label("Speed").select_option(label="Brisk")
    page.reload()
    reader.tool("The lamp is lit. You wait.", "Listen")
    reader.hears("The lamp is lit.", "You wait.")
    assert reader.speech("said")[0][1:] == ["Daniel", 1.25]


@pytest.mark.parametrize(
    ("opening", "language", "said"),
    [
        ("Oui.", "fr", [["Oui.", "Amélie", 1]]),
        ("灯がともる。海は暗い。", "", [["灯がともる。", "Kyoko", 1], ["海は暗い。", "Kyoko", 1]]),
    ],
)
def test_the_voice_is_one_for_the_storys_language(listen, opening, language, said):
    reader = listen(opening, language=language)
    reader.tool(opening, "Listen")
    reader.hears(*(text for text, *_ in said))
    assert reader.speech("said") == said


@pytest.mark.parametrize(
    ("voices", "reason"),
    [([CLOUD], "never sent to an online one"), (VOICES[:3], "no voice of its own for the story’s")],
)
def test_a_remote_voice_is_never_used(listen, voices, reason):
    reader = listen(voices=voices)
    reader.tool("The lamp is lit.", "Listen")
    expect(reader.page.locator("#notice")).to_contain_text(reason)
    reader.press("Text, theme and voice")
    expect(reader.page.locator("#aloud")).to_contain_text(reason)
    assert reader.speech("said") == []
