// What the walk looks for on each page. Each check returns a list of complaints.
window.checks = (() => {
  const CONTROL = "a[href], button, input, select, textarea, summary, [tabindex]:not([tabindex='-1'])";
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const name = (element) => element.outerHTML.slice(0, 120);

  return {
    async axe() {
      const options = { resultTypes: ["violations"], rules: { "target-size": { enabled: true } } };
      const { violations } = await axe.run(options);
      return violations.flatMap(({ id, impact, nodes }) =>
        nodes.slice(0, 2).map(({ html }) => `${id} (${impact}): ${html.slice(0, 120)}`),
      );
    },

    sideways() {
      const scrolls = (each) =>
        each.scrollWidth > each.clientWidth + 1 &&
        (each === document.documentElement || getComputedStyle(each).overflowX !== "visible");
      return all("html, main, #scroller, #panel-body, dialog, [popover]")
        .filter(scrolls)
        .map((each) => `scrolls sideways: ${name(each)}`);
    },

    // What a player opens over the story, and can close, is another matter.
    covering() {
      const found = new Set();
      for (const paragraph of all("#transcript .prose p, .text p")) {
        const lines = new Range();
        lines.selectNodeContents(paragraph);
        for (const { left, right, top, height } of lines.getClientRects()) {
          for (let x = left + 2; x < right; x += 16) {
            const stack = document.elementsFromPoint(x, top + height / 2);
            const control = stack[0]?.closest(CONTROL);
            const isOpened = control?.closest("dialog, [popover], #panel");
            if (control && !isOpened && stack.includes(paragraph) && !control.contains(paragraph)) found.add(control);
          }
        }
      }
      return [...found].map((each) => `covers the prose: ${name(each)}`);
    },

    // The ring may be drawn on what stands for the control, such as its label or its card.
    focus() {
      const hasRing = (element) =>
        element?.checkVisibility({ opacityProperty: true }) &&
        [null, "::after"].some((part) => getComputedStyle(element, part).outlineStyle !== "none");
      const lacksRing = (control) => {
        control.focus({ preventScroll: true, focusVisible: true });
        const { nextElementSibling: next, parentElement: parent, labels } = control;
        const near = [control, next, parent, parent.parentElement, control.closest("li"), labels?.[0]];
        return document.activeElement === control && !near.some(hasRing);
      };
      return all(CONTROL).filter(lacksRing).map((each) => `no visible focus: ${name(each)}`);
    },

    // Every text that is shown or spoken, and those that scripts are given to show.
    texts() {
      const NOT_OURS = "script, style, textarea, code, pre, kbd, .prose, [translate=no]";
      const found = [document.title];
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        if (!texts.currentNode.parentElement.closest(NOT_OURS)) found.push(texts.currentNode.data);
      }
      for (const element of document.querySelectorAll("body *")) {
        for (const { name, value } of element.attributes) {
          const isSentence = name.startsWith("data-") && /^[A-Z][a-z]* \w/.test(value);
          if (isSentence || /^(aria-label|title|placeholder|alt|label|hx-confirm)$/.test(name)) found.push(value);
        }
      }
      return found.map((text) => text.trim()).filter(Boolean);
    },
  };
})();
