// How the story is taken in: its language, what a screen reader hears, and reading aloud.
(() => {
  const heard = document.getElementById("heard");
  const settings = document.getElementById("aloud");

  function markLanguage() {
    const language = document.getElementById("title").lang || play.dataset.written || "";
    for (const words of play.querySelectorAll(".prose, textarea")) {
      if (language && words.lang !== language) words.lang = language;
    }
  }
  new MutationObserver(markLanguage).observe(play, { childList: true, subtree: true });
  markLanguage();

  // The transcript is no live region: it would be read out whenever older turns are loaded.
  play.addEventListener("story-updated", ({ detail: { added, removed } }) => {
    const last = added.at(-1)?.querySelector(".prose");
    if (!last && (!removed || play.dataset.narration)) return;
    const words = document.createElement("p");
    words.textContent = last ? last.textContent : heard.dataset.wentBack;
    if (last?.lang) words.lang = last.lang;
    heard.replaceChildren(words);
  });

  let loading;
  const aloud = () => (loading ??= import(settings.dataset.script));
  if (localStorage.getItem("aloud") === "on") aloud();
  settings.closest("[popover]").addEventListener("beforetoggle", aloud);
  passages.addEventListener("click", async ({ target }) => {
    if (target.matches(".i-listen")) (await aloud()).readPassage(target.closest("article"));
  });
  document.getElementById("listen").addEventListener("click", () => {
    [...passages.querySelectorAll(".i-listen")].at(-1)?.click();
  });
})();
