// The import page: files are sent as soon as they are chosen or dropped.
const form = document.querySelector("#import");
const chooser = form.querySelector("[type=file]");
const bar = form.querySelector("progress");
const doing = form.querySelector("#doing");
const trouble = form.querySelector("#trouble");
const POLL_MS = 400;

function complain(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

function send() {
  const files = [...chooser.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (files.length > form.dataset.mostFiles || bytes > form.dataset.mostBytes) {
    complain(form.dataset.tooMuch);
    chooser.value = "";
  } else if (files.length) {
    complain("");
    bar.hidden = false;
    doing.textContent = form.dataset.sending;
    htmx.trigger(form, "send");
    setTimeout(follow, POLL_MS);
  }
}

async function follow() {
  if (bar.hidden) return;
  const response = await fetch(form.dataset.progress).catch(() => null);
  const text = response?.ok && (await response.text());
  if (text && !bar.hidden && text !== doing.textContent) doing.textContent = text;
  setTimeout(follow, POLL_MS);
}

chooser.addEventListener("change", send);

form.addEventListener("htmx:xhr:progress", ({ detail: { loaded, total } }) => {
  if (loaded < total) bar.value = loaded / total;
  else bar.removeAttribute("value");
});

form.addEventListener("htmx:afterRequest", ({ detail }) => {
  bar.hidden = true;
  doing.textContent = chooser.value = "";
  if (!detail.successful) complain(detail.xhr.status === 507 ? detail.xhr.responseText : form.dataset.cutOff);
});

// The whole page takes a drop, so that a near miss does not open the file in the browser.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
document.addEventListener("dragleave", () => form.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  if (!bar.hidden) return;
  chooser.files = event.dataTransfer.files;
  send();
});
