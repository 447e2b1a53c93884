// "What could I do?" The ideas are for one place in the story, and go when the head leaves it.
(() => {
  const place = document.getElementById("ideas");
  if (!place) return;
  const list = place.querySelector("[aria-live]");
  let asked;

  function clear() {
    asked?.stop.abort();
    asked = null;
    delete place.dataset.state;
    list.replaceChildren();
  }

  async function ask() {
    const hadFocus = place.querySelector(":focus-visible") || document.activeElement === scroller;
    clear();
    const mine = (asked = { version: play.dataset.version, stop: new AbortController() });
    place.dataset.state = "thinking";
    if (hadFocus) place.querySelector(".thinking button").focus();
    showNewest();
    const response = await fetch("ideas/", {
      method: "POST",
      headers: JSON.parse(document.body.getAttribute("hx-headers")),
      body: new URLSearchParams({ version: mine.version }),
      redirect: "manual",
      signal: mine.stop.signal,
    }).catch(() => null);
    const html = response?.ok && (await response.text().catch(() => ""));
    if (mine !== asked) return;
    const keepsFocus = place.contains(document.activeElement);
    if (html) place.dataset.state = "shown";
    else delete place.dataset.state;
    list.replaceChildren(html ? parse(html) : failure({ status: response && 500 }));
    if (keepsFocus) (list.querySelector("button") ?? box).focus();
    follow();
  }

  function take(button) {
    move.elements.kind.value = button.dataset.idea;
    box.focus();
    box.select();
    // As typing, so that Ctrl+Z brings back a draft that it replaced.
    const text = button.querySelector(".prose").textContent;
    if (!document.execCommand("insertText", false, text)) box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  place.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.dataset.idea) take(button);
    else if (button?.dataset.ideas === "ask") ask();
    else if (button) {
      clear();
      place.querySelector("button").focus();
    }
  });
  play.addEventListener("story-updated", () => {
    if (asked && (asked.version !== play.dataset.version || play.dataset.narration)) clear();
  });
})();
