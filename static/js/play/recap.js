// Shows the recap until it is dismissed on this device, or the story moves on.
{
  const recap = document.getElementById("recap");
  const key = `recap:${play.dataset.member}:${location.pathname}`;
  const { revision } = play.dataset;
  recap.hidden = localStorage.getItem(key) === recap.dataset.played;
  follow();

  recap.querySelector("button").addEventListener("click", () => {
    recap.hidden = true;
    scroller.focus();
    localStorage.setItem(key, recap.dataset.played);
  });
  document.body.addEventListener("story-changed", () => {
    recap.hidden ||= play.dataset.revision !== revision;
  });
}
