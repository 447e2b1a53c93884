// The scenario pages: answers shown in the openings, the editor's list of openings, and its cover.
const editor = document.querySelector("#scenario");
let leaving = false;

// A second press would begin a second story, or ask the narrator twice.
addEventListener("submit", (event) => {
  if (!event.target.matches("[data-once]")) return;
  if (event.target.classList.contains("sent")) return event.preventDefault();
  event.target.classList.add("sent");
  setTimeout(() => event.target.classList.remove("sent"), event.target.querySelector(".while-sent") ? 300_000 : 3000);
  leaving = true;
});

addEventListener("pageshow", () => {
  leaving = false;
  for (const form of document.querySelectorAll(".sent")) form.classList.remove("sent");
  document.querySelectorAll(".questions input").forEach(showAnswer);
});

function showAnswer(input) {
  const words = input.value.trim() || input.placeholder || input.labels[0].textContent;
  for (const mark of document.querySelectorAll(`[data-answer="${input.name}"]`)) mark.textContent = words;
}

document.querySelector(".questions")?.addEventListener("input", (event) => showAnswer(event.target));

if (editor) {
  const openings = editor.querySelector("#openings");
  const add = editor.querySelector("#add-opening");

  function changed() {
    openings.querySelectorAll(".number").forEach((number, index) => {
      number.textContent = Number(openings.dataset.first) + index + 1;
    });
    editor.dispatchEvent(new Event("input", { bubbles: true }));
  }

  add.addEventListener("click", () => {
    openings.append(editor.querySelector("#blank-opening").content.cloneNode(true));
    openings.lastElementChild.querySelector("textarea").focus();
    changed();
  });

  openings.addEventListener("click", ({ target }) => {
    if (!target.dataset.remove) return;
    const opening = target.parentElement;
    if (opening.querySelector("textarea").value.trim() && !confirm(target.dataset.remove)) return;
    opening.remove();
    add.focus();
    changed();
  });

  editor.elements.cover.addEventListener("change", ({ target }) => {
    if (!target.files.length) return;
    const reader = new FileReader();
    reader.onload = () => {
      const preview = Object.assign(new Image(), { src: reader.result, alt: "" });
      editor.querySelector(".scenario-cover").replaceChildren(preview);
    };
    reader.readAsDataURL(target.files[0]);
  });

  addEventListener("input", ({ target }) => target.closest("form")?.setAttribute("data-unsaved", ""));

  addEventListener("beforeunload", (event) => {
    // Saving the scenario does not save a card or a tracker that is open.
    const unsaved = leaving ? "[data-unsaved]:not(#scenario)" : "[data-unsaved]";
    leaving = false;
    if (document.querySelector(unsaved)) event.preventDefault();
  });
}
