// Theme and text size belong to the device, so they are kept in the browser.
(() => {
  const root = document.documentElement;
  const SIZES = [15, 17, 19, 21, 24, 28];
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");

  function apply() {
    root.dataset.theme = localStorage.getItem("theme") ?? "auto";
    root.style.setProperty("--prose-size", `${SIZES[size()] / 16}rem`);
    const isDark = { light: false, dark: true }[root.dataset.theme] ?? prefersDark.matches;
    document.querySelector("[name=theme-color]").content = isDark ? "#1b1917" : "#faf6ee";
    for (const button of document.querySelectorAll("[data-set-theme]")) {
      button.ariaPressed = button.dataset.setTheme === root.dataset.theme;
    }
  }

  function size() {
    // A size smaller on a phone, where a line would hold only five words.
    return Number(localStorage.getItem("text-size") ?? (Math.min(screen.width, screen.height) < 480 ? 1 : 2));
  }

  document.addEventListener("click", ({ target }) => {
    const { setTheme, resize } = target.closest("button")?.dataset ?? {};
    if (setTheme) localStorage.setItem("theme", setTheme);
    if (resize && SIZES[size() + Number(resize)]) {
      localStorage.setItem("text-size", size() + Number(resize));
    }
    if (setTheme || resize) apply();
  });
  document.addEventListener("DOMContentLoaded", apply);
  prefersDark.addEventListener("change", apply);
  apply();
})();
