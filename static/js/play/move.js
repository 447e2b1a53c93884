// The box "Your move": its draft, sending it, and the keys.
const move = document.getElementById("move");
const box = document.getElementById("box");
const DRAFT = `draft:${play.dataset.member}:${location.pathname}`;
const TYPING_PAUSE = 400;
const hasKeyboard = matchMedia("(hover: hover)").matches;

let socket;
let pause;
let hasTyped = false; // Since the last Send.

function fitBox() {
  box.placeholder = move.querySelector(":checked").dataset.hint;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + 2}px`;
}

function keepDraft() {
  fitBox();
  try {
    // Each tab keeps its own through a reload, and a new tab starts with the last one typed.
    for (const storage of [sessionStorage, localStorage]) {
      storage.setItem(DRAFT, JSON.stringify({ kind: move.elements.kind.value, text: box.value }));
    }
  } catch {
    // Storage is full. The words are still in the box.
  }
}

// Whatever the draft calls up from memory can be read before Send.
function shareDraft() {
  socket?.sendImmediately(JSON.stringify({ draft: box.value.slice(-2000) }));
}

move.addEventListener("input", ({ target }) => {
  keepDraft();
  if (target !== box) return;
  hasTyped = true;
  clearTimeout(pause);
  pause = setTimeout(shareDraft, TYPING_PAUSE);
});
play.addEventListener("htmx:wsOpen", ({ detail }) => (socket = detail.socketWrapper));
play.addEventListener("htmx:wsClose", () => (socket = null));

let sending = false;
move.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { file, ...fields } = Object.fromEntries(new FormData(move));
  const typed = box.value;
  if (sending || !typed.trim()) return;
  sending = true;
  clearTimeout(pause);
  const accepted = await command("send", () => fields);
  sending = false;
  if (!accepted) return;
  move.dispatchEvent(new CustomEvent("move-sent", { detail: fields }));
  // The player may have typed on while it was on its way.
  if (box.value.startsWith(typed)) box.value = box.value.slice(typed.length);
  hasTyped = false;
  keepDraft();
  shareDraft();
  showNewest();
});

box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") scroller.focus();
  const isCommand = (event.ctrlKey || event.metaKey) && !box.value.trim();
  if (event.key !== "Enter" || event.shiftKey || isCommand) return;
  event.preventDefault();
  move.requestSubmit();
});

// Keys that change the story need Ctrl, so that words typed outside the box do no harm.
document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.repeat || event.defaultPrevented) return;
  if (isElsewhere(event.target)) return;
  const name = { Enter: event.shiftKey ? "retry" : "continue", ".": "stop" }[event.key];
  if (!name || (event.key === "Enter" && event.target.matches("a"))) return;
  event.preventDefault();
  move.querySelector(`[data-control="${name}"]`).click();
});

function isElsewhere(target) {
  const isField = target !== box && target.matches("textarea, input:not([type=radio])");
  return isField || Boolean(document.querySelector("dialog[open]"));
}

// Pressing a control leaves the caret in the box, and a phone's keyboard as it was.
move.addEventListener("mousedown", (event) => event.target !== box && event.preventDefault());
move.addEventListener("click", ({ detail }) => hasKeyboard && detail && setTimeout(() => box.focus()));

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || isElsewhere(event.target)) return;
  // A keyboard with no Latin letters has its Undo where Z would be.
  if (!/^z$/i.test(event.key) && (event.code !== "KeyZ" || /^[ -~]$/.test(event.key))) return;
  const name = event.shiftKey ? "redo" : "undo";
  const moveHead = () => command(name, () => can(name) && {}).then((moved) => moved && showNewest());
  if (event.target !== box || !hasTyped) {
    event.preventDefault();
    moveHead();
  } else if (!event.repeat) {
    // The browser goes first. If that changes nothing, there was no typing to undo.
    const before = box.value;
    setTimeout(() => box.value === before && moveHead());
  }
});

const draft = JSON.parse(sessionStorage.getItem(DRAFT) ?? localStorage.getItem(DRAFT));
if (draft) {
  box.value = draft.text;
  move.elements.kind.value = draft.kind;
}
fitBox();
if (hasKeyboard) box.focus();

if (location.hash === "#begin") {
  history.replaceState(null, "", location.pathname);
  if (document.querySelector(".blank")) command("continue");
}
