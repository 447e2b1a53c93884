// Who else is here, and what they last did. Every view gets the same news, and leaves itself out.
const here = document.getElementById("here");
const deed = document.getElementById("deed");
const DEED_SHOWN = 12_000;

let fading;

play.addEventListener("htmx:wsBeforeMessage", ({ detail }) => {
  if (!/<story-(company|deed)/.test(detail.message)) return;
  const fragment = parse(detail.message);
  const isAnother = ({ dataset }) => dataset.member !== play.dataset.member;
  const company = fragment.querySelector("story-company");
  if (company) {
    play.toggleAttribute("data-together", "together" in company.dataset);
    here.replaceChildren(...[...company.children].filter(isAnother));
  }
  const done = fragment.querySelector("story-deed");
  if (done) {
    deed.textContent = isAnother(done) ? done.textContent : "";
    clearTimeout(fading);
    fading = setTimeout(() => (deed.textContent = ""), DEED_SHOWN);
  }
});
play.addEventListener("htmx:wsClose", () => here.replaceChildren());
