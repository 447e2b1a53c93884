// Painting's buttons and progress. They are added here, so that a passage costs nothing more to send.
const brushes = document.getElementById("brushes").content;
let paintings = [];

function showPaintings() {
  for (const footer of passages.querySelectorAll(":is(.narration, .opening) > footer:not(:has(.i-brush))")) {
    const copy = brushes.cloneNode(true);
    copy.lastChild.dataset.dialog = `passages/${footer.parentNode.dataset.passage}/paint/`;
    footer.lastChild.before(copy);
  }
  const wanted = paintings.flatMap((painting) => {
    const footer = passages.querySelector(`[data-passage="${painting.dataset.under}"] > footer`);
    return [footer, document.getElementById("paintings")].filter(Boolean).map((next) => place(painting, next));
  });
  for (const shown of play.querySelectorAll(".painting")) {
    if (wanted.includes(shown)) continue;
    const near = shown.contains(document.activeElement) && shown.parentNode;
    shown.remove();
    if (near) [...near.querySelectorAll(".i-brush, .i-more, button:has(.cameo)")].find((each) => each.offsetParent)?.focus();
  }
}

// One that is there already is changed in place, so that it keeps the keyboard and is read out.
function place(painting, next) {
  let shown = next.parentNode.querySelector(`:scope > [data-mark="${painting.dataset.mark}"]`);
  if (!shown) {
    next.before((shown = painting.cloneNode(true)));
    if (next.contains(document.activeElement)) shown.querySelector("button").focus({ preventScroll: true });
  }
  shown.className = painting.className;
  for (const part of [".state", ".row"]) {
    const [was, now] = [shown, painting].map((each) => each.querySelector(part));
    if (was.textContent === now.textContent) continue;
    const hadFocus = was.contains(document.activeElement);
    was.innerHTML = now.innerHTML;
    if (hadFocus) was.querySelector("button").focus({ preventScroll: true });
  }
  return shown;
}

play.addEventListener("htmx:wsBeforeMessage", ({ detail }) => {
  if (!detail.message.startsWith("<story-paintings>")) return;
  paintings = [...parse(detail.message).firstChild.children];
  showPaintings();
});
// A new socket is told of any that there are. After a restart there are none.
play.addEventListener("htmx:wsOpen", () => {
  paintings = [];
  showPaintings();
});
new MutationObserver(showPaintings).observe(passages, { childList: true });
panelBody.addEventListener("htmx:afterSettle", showPaintings);

play.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-illustrate], [data-withdraw]");
  if (!button) return;
  const { mark, passage } = button.closest("[data-mark], [data-passage]").dataset;
  const address = mark ? "paintings/withdraw/" : `passages/${passage}/illustrate/`;
  htmx.ajax("POST", address, { source: button, target: notice, values: mark ? { mark } : {} }).catch(() => {});
});
showPaintings();
