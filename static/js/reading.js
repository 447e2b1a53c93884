// Printing the book. Pictures load only as they are scrolled to, so they are fetched first.
async function printBook() {
  for (const image of document.images) image.loading = "eager";
  await Promise.allSettled([document.fonts.ready, ...[...document.images].map((image) => image.decode())]);
  print();
}

document.getElementById("print")?.addEventListener("click", printBook);
if (location.hash === "#print-all") {
  history.replaceState(null, "", location.search);
  printBook();
}
