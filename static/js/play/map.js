// The story map, fetched when it is first opened. It has two panes: the view, and the preview.
const map = document.getElementById("map");
const view = document.getElementById("map-view");
const preview = document.getElementById("map-preview");
const problems = map.querySelector(".refusals");
const asked = new Map(); // The request that each pane is waiting for.

await new Promise((resolve) => {
  const link = { rel: "stylesheet", href: map.dataset.styles, onload: resolve, onerror: resolve };
  document.head.append(Object.assign(document.createElement("link"), link));
});

export async function open({ map: address, look }) {
  if (map.open) return;
  map.showModal();
  await show(address);
  if (look) return read(look);
  const here = view.querySelector(".at-head button");
  here?.focus({ preventScroll: true });
  here?.scrollIntoView({ block: "center" });
}

// Resolves to whether the pane changed. The keyboard stays on its button, if that is still there.
async function load(pane, address) {
  const request = fetch(address, { redirect: "manual" })
    .then(async (response) => ({ status: response.status, responseText: await response.text() }))
    .catch(() => ({ status: 0 }));
  asked.set(pane, request);
  const reply = await request;
  if (asked.get(pane) !== request) return false;
  asked.delete(pane);
  if (reply.status === 200) {
    const focused = pane.contains(document.activeElement) && document.activeElement;
    htmx.swap(pane, reply.responseText, { swapStyle: "innerHTML" });
    if (focused) {
      const same = document.getElementById(focused.id);
      (same?.matches(":enabled, [tabindex]") ? same : pane.querySelector("[tabindex], :enabled"))?.focus({ preventScroll: true });
    }
    mark();
    // The story may have moved while this was on its way.
    if (Number(pane.firstElementChild.dataset.seen) < Number(play.dataset.revision)) setTimeout(refresh, 0, pane);
  } else {
    problems.replaceChildren(failure(reply));
  }
  return reply.status === 200;
}

async function show(address) {
  problems.replaceChildren();
  if (await load(view, address)) view.scrollTop = 0;
}

async function read(address) {
  problems.replaceChildren();
  if (!(await load(preview, address))) return;
  preview.querySelector("[data-sought]")?.scrollIntoView();
  // On a phone, the preview has covered the button that was pressed.
  if (!view.offsetParent && !preview.contains(document.activeElement)) preview.querySelector("h3").focus();
}

async function refresh(pane) {
  const { address, seen } = pane.firstElementChild?.dataset ?? {};
  if (!address || asked.has(pane) || seen === play.dataset.revision) return;
  const top = pane.querySelector(".turns")?.scrollTop;
  if (await load(pane, address)) pane.querySelector(".turns")?.scrollTo({ top });
}

function mark() {
  const { chosen, line } = preview.firstElementChild?.dataset ?? {};
  const isDrawn = Boolean(view.querySelector(".drawing"));
  document.getElementById("map-as-drawing").ariaPressed = isDrawn;
  document.getElementById("map-as-list").ariaPressed = !isDrawn;
  for (const button of view.querySelectorAll(".stops button")) button.ariaCurrent = button.id === chosen;
  for (const part of view.querySelectorAll("[data-line]")) part.classList.toggle("chosen", part.dataset.line === line);
}

function empty(pane) {
  asked.delete(pane);
  htmx.swap(pane, "", { swapStyle: "innerHTML" });
}

function closePreview() {
  const { chosen } = preview.firstElementChild.dataset;
  empty(preview);
  mark();
  (document.getElementById(chosen) ?? map.querySelector("button")).focus();
}

map.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.look) read(button.dataset.look);
  else if (button?.dataset.view) {
    if (!view.offsetParent) empty(preview);
    show(button.dataset.view);
  } else if (button?.id === "map-back") closePreview();
  else if (button?.id === "map-close") map.close();
});

map.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !view.offsetParent) {
    event.preventDefault();
    return closePreview();
  }
  const stops = [...view.querySelectorAll(".stops button")];
  const at = stops.indexOf(event.target);
  const next = stops[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: stops.length - 1 }[event.key]];
  if (at < 0 || !next) return;
  event.preventDefault();
  next.focus();
});

// An empty map has nothing to refresh.
map.addEventListener("close", () => map.open || [view, preview, problems].forEach(empty));
document.body.addEventListener("story-changed", () => [view, preview].forEach(refresh));
