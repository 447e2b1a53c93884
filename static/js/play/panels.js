// The panel beside the story, and dialogs.
const panel = document.getElementById("panel");
const panelBody = document.getElementById("panel-body");
const panelToggle = document.getElementById("panel-toggle");
const storyMap = document.getElementById("map");
const places = document.getElementById("places");
const tabs = [...panel.querySelectorAll("[data-tab]")];
const coversStory = matchMedia("(max-width: 60rem)");

function hasUnsaved(place) {
  const fields = place.querySelectorAll("textarea, input[type=text], input[type=number]");
  return [...fields].some((field) => field.value !== field.defaultValue);
}

function mayLeave(place) {
  return !hasUnsaved(place) || confirm(play.dataset.unsaved);
}

function showPanel(shown) {
  panel.hidden = !shown;
  panelToggle.ariaExpanded = shown;
  play.querySelector("main").inert = shown && coversStory.matches;
  // A closed panel must stop refreshing, but one with a form keeps what was typed in it.
  if (!shown && !hasUnsaved(panelBody)) htmx.swap(panelBody, "", { swapStyle: "innerHTML" });
}

function uncoverStory() {
  storyMap.close();
  if (coversStory.matches) showPanel(false);
}

function select(name) {
  const row = panel.querySelector(`[data-under]:has([data-tab="${name}"])`);
  for (const each of panel.querySelectorAll("[data-under]")) each.hidden = each !== row;
  for (const tab of tabs) {
    const chosen = row && !row.contains(tab) ? row.dataset.under : name;
    tab.ariaPressed = tab.dataset.tab === chosen;
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const { tab, panel: inPanel, dialog: inDialog, close } = button?.dataset ?? {};
  if (button === panelToggle && panel.hidden) {
    showPanel(true);
    const last = tabs.findLast((tab) => tab.ariaPressed === "true") ?? tabs[0];
    if (!hasUnsaved(panelBody)) last.click();
    last.focus();
  } else if (button === panelToggle || button?.id === "panel-close") {
    showPanel(false);
    panelToggle.focus();
  } else if (tab) {
    select(tab);
  } else if (inPanel) {
    showPanel(true);
    select("prompt");
    htmx.ajax("GET", inPanel, { source: panelBody, target: panelBody });
  } else if (inDialog) {
    dialog.replaceChildren();
    await htmx.ajax("GET", inDialog, { source: dialog, target: dialog }).catch(() => {});
    if (dialog.children.length) dialog.showModal();
  } else if (button?.dataset.map) {
    import(storyMap.dataset.script).then(
      ({ open }) => open(button.dataset),
      () => notice.replaceChildren(failure({ status: 0 })),
    );
  } else if (close !== undefined) {
    dialog.close();
  }
});

// Captured, so that the menu's button has the focus by the time a dialog notes where to return it.
places.addEventListener("click", () => places.togglePopover(false), true);
dialog.addEventListener("dialog-done", () => dialog.close());
dialog.addEventListener("cancel", (event) => mayLeave(dialog) || event.preventDefault());
// Captured, so that it comes before the tab's own request.
play.addEventListener(
  "click",
  (event) => {
    if (event.target.closest("[data-tab], [data-panel]") && !mayLeave(panelBody)) {
      event.stopPropagation();
    }
  },
  true,
);
panel.addEventListener("keydown", ({ key }) => key === "Escape" && panelToggle.click());
coversStory.addEventListener("change", () => showPanel(!panel.hidden));

for (const name of ["htmx:responseError", "htmx:sendError"]) {
  play.addEventListener(name, ({ target, detail }) => {
    if (target !== sender) notice.replaceChildren(failure(detail.xhr));
  });
}
play.addEventListener("htmx:wsOpen", () => notice.querySelector("p:only-child.notice")?.remove());
