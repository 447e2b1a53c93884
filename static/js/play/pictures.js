// Pictures in the story, and choosing, dropping or pasting a file.
const waiting = document.getElementById("waiting");
let heldAt = null; // Where the page was kept still, for a picture that came at its end.
let uploading = null;

// What is being read stays where it is.
function showPictures(news) {
  for (const { dataset, innerHTML } of news.querySelectorAll("[data-face-of]")) {
    for (const by of passages.querySelectorAll(".by")) {
      if (by.querySelector("bdi").textContent !== dataset.faceOf) continue;
      by.querySelector(".face")?.remove();
      by.prepend(parse(innerHTML));
    }
  }
  const plate = news.querySelector("[data-plate-of]");
  const words = plate && passages.querySelector(`[data-passage="${plate.dataset.plateOf}"] > .prose`);
  if (!words) return;
  const all = [...passages.querySelectorAll("article > .prose")];
  const { top } = scroller.getBoundingClientRect();
  const read = (!following && all.find((each) => each.getBoundingClientRect().bottom > top)) || all.at(-1);
  const was = read.getBoundingClientRect().top;
  words.parentNode.querySelector(".plate")?.remove();
  words.after(...plate.children);
  scroller.scrollTop += read.getBoundingClientRect().top - was;
  if (following && read === words && !dialog.open && !play.dataset.narration && !isAtEnd()) {
    following = false;
    heldAt = scroller.scrollTop;
  }
}

// A reader who was held still is still following the story.
function releaseHold() {
  following ||= heldAt === scroller.scrollTop;
  heldAt = null;
}

async function upload(chooser) {
  const place = dialog.open ? dialog.querySelector(".refusals") : notice;
  place.replaceChildren();
  if (chooser.files[0]?.size > chooser.dataset.largest) {
    place.append(failure({ status: 413, responseText: chooser.dataset.tooLarge }));
    chooser.value = "";
  } else if (chooser.files.length && dialog.contains(chooser)) {
    chooser.form.requestSubmit();
  } else if (chooser.files.length) {
    const values = { file: chooser.files[0] };
    chooser.value = "";
    await uploading;
    uploading = htmx.ajax("POST", "pictures/for-move/", { source: waiting, target: waiting, values }).catch(() => {});
    await uploading;
    uploading = null;
  }
}

play.addEventListener("change", ({ target }) => target.matches(".chooser input") && upload(target));

// A move waits for its picture, and stays in the box if that is refused.
play.addEventListener(
  "submit",
  async (event) => {
    if (event.target !== move || !uploading) return;
    event.preventDefault();
    event.stopPropagation();
    while (uploading) await uploading;
    if (waiting.querySelector("input") && !waiting.querySelector(".error")) move.requestSubmit();
  },
  true,
);
move.addEventListener("move-sent", ({ detail }) => {
  if (waiting.querySelector("input")?.value === detail.picture) waiting.replaceChildren();
});

function chooserFor({ target }) {
  if ("reader" in play.dataset || panel.contains(target)) return null;
  return (dialog.open ? dialog : move).querySelector(".chooser input");
}

document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files") && chooserFor(event)) event.preventDefault();
});
for (const name of ["drop", "paste"]) {
  document.addEventListener(name, (event) => {
    const { files, types } = event.dataTransfer ?? event.clipboardData;
    const chooser = chooserFor(event);
    // A word processor copies a picture of the text along with it.
    if (!files.length || !chooser || (name === "paste" && types.includes("text/rtf"))) return;
    event.preventDefault();
    chooser.files = files;
    upload(chooser);
  });
}
// One of the page's own pictures must not become an upload by a slip of the mouse.
play.addEventListener("dragstart", (event) => event.target.tagName === "IMG" && event.preventDefault());

dialog.addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: "#previous-picture", ArrowRight: "#next-picture" }[key];
  if (step) dialog.querySelector(step)?.click();
});
dialog.addEventListener(
  "click",
  (event) => event.target.closest("[data-dialog]") && !mayLeave(dialog) && event.stopPropagation(),
  true,
);
