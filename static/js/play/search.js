// Search opens in the panel: by its button, by the / key, or by a link from the library's results.
{
  const toggle = document.getElementById("search-toggle");
  let asked = "";

  async function openSearch() {
    if (!panelBody.querySelector("#search")) {
      if (!mayLeave(panelBody)) return;
      await htmx.ajax("GET", `search/?${asked}`, { source: panelBody, target: panelBody });
      select("search");
    }
    const words = panelBody.querySelector("#search [name=q]");
    if (!words) return;
    showPanel(true);
    words.focus();
    words.select();
  }

  toggle.addEventListener("click", openSearch);
  panelBody.addEventListener("input", ({ target: { form } }) => {
    if (form?.id === "search") asked = new URLSearchParams(new FormData(form));
  });
  // Not for memory's news, which would only lose the player's place in the results.
  let { revision } = play.dataset;
  document.body.addEventListener("story-changed", () => {
    const form = panelBody.querySelector("#search");
    if (form && revision !== play.dataset.revision) htmx.trigger(form, "story-moved");
    ({ revision } = play.dataset);
  });

  const link = new URLSearchParams(location.hash.slice(1));
  if (link.has("q")) {
    asked = link;
    history.replaceState(null, "", location.pathname);
    addEventListener("DOMContentLoaded", async () => {
      await openSearch();
      document.getElementById(`hit-${link.get("passage")}`)?.click();
    });
  }
}
