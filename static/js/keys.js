// Keys for every page. A control takes one by naming it in `data-key`.
(() => {
  const FIELD = "textarea, select, [contenteditable], input:not([type=radio], [type=checkbox])";
  const { shortcuts } = document.currentScript.dataset;
  const areOn = () => localStorage.getItem("single-keys") !== "off";

  // While an input method is composing, its keys are its own. Safari ends a composition before its
  // Enter arrives, and marks that only by this code.
  addEventListener(
    "keydown",
    (event) => (event.isComposing || event.keyCode === 229) && event.stopImmediatePropagation(),
    true,
  );

  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    // A field that nearly always has the focus may give up a key while it is empty.
    const field = event.target.closest(FIELD);
    if (field && (field.value || field.dataset.givesUp !== event.key)) return;
    if (document.querySelector("dialog[open]")) return;
    // The sheet is where they are turned back on.
    if (event.key === "?") return showSheet();
    // A keyboard with no Latin letters has them by their place.
    const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "");
    const controls = document.querySelectorAll(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
    const isOffered = (each) => each.getClientRects().length || each.closest("[popover]");
    const control = [...controls].find((each) => isOffered(each) && !each.closest("[inert]"));
    if (!control || !areOn()) return;
    event.preventDefault();
    if (control.matches(FIELD)) control.focus();
    else control.click();
  });

  addEventListener("DOMContentLoaded", () => {
    for (const control of document.querySelectorAll("[data-key]")) control.ariaKeyShortcuts = control.dataset.key;
  });

  async function showSheet() {
    if (!document.getElementById("shortcuts")) {
      const response = await fetch(shortcuts).catch(() => null);
      const html = response?.ok && (await response.text());
      if (!html) return;
      if (!document.getElementById("shortcuts")) document.body.insertAdjacentHTML("beforeend", html);
    }
    const sheet = document.getElementById("shortcuts");
    const tick = sheet.querySelector("input");
    tick.checked = areOn();
    tick.onchange = () => localStorage.setItem("single-keys", tick.checked ? "on" : "off");
    if (/Mac|iP/.test(navigator.platform)) {
      for (const key of sheet.querySelectorAll(".ctrl")) key.textContent = "⌘";
    }
    sheet.showModal();
  }

  document.addEventListener("click", ({ target }) => target.closest("[data-shows-keys]") && showSheet());
})();
