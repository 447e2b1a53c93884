// Keeps this view in step with the story. Updates come by POST and by socket, in any order,
// so each names its revision: one already seen is dropped, and a gap is filled by asking.
const play = document.getElementById("play");
const scroller = document.getElementById("scroller");
const passages = document.getElementById("passages");
const latest = document.getElementById("latest");
const DISMISSED = 4000;

let following = true;
let lastTop = 0;

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Resolves once this view is up to date.
async function receive(fragment) {
  if (fragment.querySelector("story-behind")) return catchUp();
  const words = fragment.querySelector("story-words");
  const telling = document.getElementById("telling");
  if (words && telling?.dataset.narration === words.dataset.narration) {
    telling.replaceChildren(...words.childNodes);
    follow();
    play.dispatchEvent(new Event("story-words"));
  }
  for (const chips of fragment.querySelectorAll("[data-chips]")) {
    const place = passages.querySelector(`[data-passage="${chips.dataset.chips}"] > .chips`);
    if (place) htmx.swap(place, chips.innerHTML, { swapStyle: "innerHTML" });
  }
  if (fragment.querySelector("story-news")) htmx.trigger(document.body, "story-changed");
  const update = fragment.querySelector("story-update");
  if (!update) return;
  const { keep, told, ...state } = update.dataset;
  const ahead = state.revision - play.dataset.revision;
  if (ahead <= 0) return;
  const [before, { narration }] = [shown(), play.dataset];
  if (keep !== undefined && !(ahead === 1 && cutTo(keep))) return catchUp();
  const pictures = fragment.querySelector("story-pictures");
  if (pictures) showPictures(pictures);
  else releaseHold();
  htmx.swap(passages, update.innerHTML, { swapStyle: "none" });
  Object.assign(play.dataset, state);
  const can = state.can.split(" ");
  for (const control of document.querySelectorAll("[data-control]")) {
    control.disabled = !can.includes(control.dataset.control);
  }
  following ||= keep === undefined;
  follow();
  const now = shown();
  const detail = {
    added: [...now].filter(([id]) => !before.has(id)).map(([, article]) => article),
    removed: !now.has([...before.keys()].at(-1)) && before.size > 0,
    ended: narration === state.narration ? "" : narration,
    told: told !== undefined,
  };
  play.dispatchEvent(new CustomEvent("story-updated", { detail }));
  htmx.trigger(document.body, "story-changed");
}

function shown() {
  return new Map([...passages.querySelectorAll(":scope > article")].map((each) => [each.dataset.passage, each]));
}

// Remove what lies past a depth. False if this view has not loaded as far back as that.
function cutTo(depth) {
  const last = passages.querySelector(`[data-depth="${depth}"]`);
  if (!last && depth !== "0") return false;
  while (passages.lastChild !== last) passages.lastChild.remove();
  return true;
}

async function catchUp() {
  const address = `now/?revision=${play.dataset.revision}`;
  const response = await fetch(address, { redirect: "manual" }).catch(() => null);
  if (response?.ok) await receive(parse(await response.text()));
  else if (response?.type === "opaqueredirect" || [401, 403].includes(response?.status)) shutOut("signed-out");
  else if (response?.status === 404) shutOut("unshared");
  return response?.ok;
}

function shutOut(why) {
  // Without its element, the socket stops trying.
  document.getElementById("socket")?.remove();
  play.dataset.out = why;
}

function follow() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
  latest.hidden = following;
}

function isAtEnd() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24;
}

function showNewest() {
  following = true;
  follow();
}

scroller.addEventListener("scroll", () => {
  const { scrollTop } = scroller;
  // Only the reader scrolls up. Text that grows below must not look like scrolling away.
  if (isAtEnd()) following = true;
  else if (scrollTop < lastTop) following = false;
  lastTop = scrollTop;
  latest.hidden = following;
});
latest.addEventListener("click", showNewest);
const resizes = new ResizeObserver(follow);
for (const part of [scroller, ...scroller.children]) resizes.observe(part);

// Older turns go in above without moving what is being read.
let fromBottom = 0;
passages.addEventListener("htmx:beforeSwap", () => {
  fromBottom = scroller.scrollHeight - scroller.scrollTop;
  queueMicrotask(() => (scroller.scrollTop = scroller.scrollHeight - fromBottom));
});
passages.addEventListener("click", ({ target, detail: clicks }) => {
  if (!target.matches(".i-more")) return;
  const tools = target.parentNode;
  const folded = [...tools.children].filter((tool) => !tool.offsetParent);
  target.ariaExpanded = tools.classList.toggle("unfolded");
  // They come before the button, so the keyboard is taken to the first of them.
  if (!clicks) folded.find((tool) => tool.offsetParent)?.focus();
});
// Their names are shown as tooltips too, without sending each twice for every turn.
passages.addEventListener("mouseover", ({ target }) => {
  if (target.ariaLabel) target.title = target.ariaLabel;
});

htmx.config.wsReconnectDelay = (tries) => Math.min(250 * 2 ** tries, 3000);
play.addEventListener("htmx:wsOpen", catchUp);
// A socket can't say why it was refused. One that was dismissed may be let in on new terms.
play.addEventListener("htmx:wsClose", async ({ detail }) => {
  if ((await catchUp()) && detail.event.code === DISMISSED) location.reload();
});
play.addEventListener("htmx:wsBeforeMessage", (event) => {
  event.preventDefault();
  receive(parse(event.detail.message));
});
// A phone that was locked may hold a socket that is dead and does not know it yet.
document.addEventListener("visibilitychange", () => document.hidden || catchUp());
// A story that has only its opening is read from the top.
if (passages.querySelector(".opening:only-child") && !play.dataset.narration) following = isAtEnd();
follow();
