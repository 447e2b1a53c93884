// Reading aloud, with this device's own voices only: the others send the words to a service.
// A module, fetched when it is first wanted.
const speech = window.speechSynthesis;
const settings = document.getElementById("aloud");
const { follows, voice: voiceChoice, speed } = settings.elements;
const hushButton = document.getElementById("hush");
const TITLE = /(^|\s)(Mr|Mrs|Ms|Dr|St|Mme|Sra?|[A-HJ-Z])\.\s*$/;
const VOICES_WAIT = 1500;

let waiting = []; // Sentences, of which the first is being said.
let utterance; // Held, since a browser drops the events of one that is collected.
let telling = { id: "", said: "", isHushed: false };

const base = (code) => code.toLowerCase().split(/[-_]/)[0];
const storyLanguage = () => box.lang || document.documentElement.lang;
const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");

// Those for the story's language, the nearest to it first.
function voices() {
  const wanted = { "zh-hans": "zh-cn", "zh-hant": "zh-tw" }[storyLanguage()] ?? storyLanguage();
  const tag = (voice) => voice.lang.toLowerCase().replace("_", "-");
  const fit = (voice) =>
    4 * (tag(voice) === wanted) + 2 * voice.default + (tag(voice) === navigator.language.toLowerCase());
  return (speech?.getVoices() ?? [])
    .filter((voice) => voice.localService === true && base(voice.lang) === base(wanted))
    .sort((one, other) => fit(other) - fit(one));
}

function chosenVoice() {
  const chosen = localStorage.getItem(`voice:${base(storyLanguage())}`);
  return voices().find((voice) => voice.voiceURI === chosen) ?? voices()[0];
}

function whyNoVoice() {
  const hasAny = speech?.getVoices().some((voice) => voice.localService);
  return settings.dataset[hasAny ? "noneForLanguage" : "none"];
}

function showSettings() {
  const chosen = chosenVoice();
  const option = (voice) => new Option(voice.name, voice.voiceURI, false, voice.voiceURI === chosen.voiceURI);
  voiceChoice.replaceChildren(...voices().map(option));
  settings.querySelector(".voices").hidden = !chosen;
  settings.querySelector(".why").textContent = chosen ? "" : whyNoVoice();
}

function complain(text) {
  hush();
  notice.replaceChildren(Object.assign(document.createElement("div"), { className: "notice", textContent: text }));
}

function sentences(prose) {
  const segmenter = new Intl.Segmenter(storyLanguage(), { granularity: "sentence" });
  const found = [];
  for (const { segment } of segmenter.segment(prose?.textContent.trim() ?? "")) {
    if (found.length && (TITLE.test(found.at(-1)) || !letters(segment))) found[found.length - 1] += segment;
    else found.push(segment);
  }
  return found.filter(letters);
}

function say(more) {
  const wasQuiet = !waiting.length;
  waiting.push(...more);
  if (wasQuiet && more.length) sayNext();
}

// One at a time, so that a change of voice or speed is heard at the next sentence.
function sayNext() {
  hushButton.hidden = !waiting.length;
  if (!waiting.length) return;
  const voice = chosenVoice();
  // With no voice given, the browser would choose, and might choose a remote one.
  if (!voice) return complain(whyNoVoice());
  const mine = (utterance = new SpeechSynthesisUtterance(waiting[0].replace(/[*_]/g, "").trim()));
  Object.assign(mine, { voice, lang: voice.lang, rate: Number(speed.value) });
  mine.onend = () => {
    if (mine !== utterance) return;
    waiting.shift();
    sayNext();
  };
  mine.onerror = ({ error }) => {
    if (mine !== utterance) return;
    if (["canceled", "interrupted"].includes(error)) hush();
    else complain(settings.dataset[error === "not-allowed" ? "blocked" : "failed"]);
  };
  speech.speak(mine);
}

// The rest of a narration that is under way stays unread too.
function hush() {
  const wasSpeaking = utterance && waiting.length;
  waiting = [];
  utterance = null;
  telling.isHushed = hushButton.hidden = true;
  if (wasSpeaking) speech?.cancel();
}

// Its place is kept in letters, since marks for emphasis come and go as the words arrive.
function keepUp(id, prose, isWhole) {
  if (id !== telling.id) telling = { id, said: "", isHushed: false };
  if (!follows.checked || telling.isHushed || !prose) return;
  const all = sentences(prose);
  const now = letters(all.join(""));
  if (!now.startsWith(telling.said) && !(isWhole && telling.said.startsWith(now))) {
    // The narrator has started afresh.
    hush();
    telling = { id, said: "", isHushed: false };
  }
  let passed = "";
  const fresh = (isWhole ? all : all.slice(0, -1)).filter((sentence) => {
    passed += letters(sentence);
    return passed.length > telling.said.length;
  });
  if (fresh.length) telling.said = passed;
  say(fresh);
}

export function readPassage(article) {
  hush();
  say(sentences(article.querySelector(".prose")));
}

if (speech && !speech.getVoices().length) {
  await new Promise((resolve) => {
    speech.addEventListener("voiceschanged", resolve, { once: true });
    setTimeout(resolve, VOICES_WAIT);
  });
}
speech?.addEventListener("voiceschanged", showSettings);
follows.checked = localStorage.getItem("aloud") === "on";
speed.value = localStorage.getItem("aloud-speed") ?? "1";
settings.closest("[popover]").addEventListener("beforetoggle", showSettings);
showSettings();
settings.inert = false;

settings.addEventListener("change", ({ target }) => {
  localStorage.setItem("aloud", follows.checked ? "on" : "off");
  localStorage.setItem("aloud-speed", speed.value);
  if (target === voiceChoice) localStorage.setItem(`voice:${base(storyLanguage())}`, target.value);
  if (target === follows && !follows.checked) hush();
  // A sample. It is also the touch that a phone wants before it will speak unasked.
  else if (chosenVoice() && !waiting.length) {
    say(sentences([...passages.querySelectorAll(".prose")].at(-1) ?? document.getElementById("title")).slice(0, 1));
  }
});
play.addEventListener("story-words", () => {
  keepUp(play.dataset.narration, document.querySelector("#telling .prose"), false);
});
play.addEventListener("story-updated", ({ detail: { ended, told, removed } }) => {
  if (told) keepUp(ended, passages.querySelector("article:last-of-type > .prose"), true);
  else if (removed || ended) hush();
});
hushButton.addEventListener("click", hush);
document.addEventListener("keydown", ({ key }) => key === "Escape" && waiting.length && hush());
addEventListener("pagehide", hush);
