// Shows how far a document has been sent, and refuses one that is too large before sending it.
panelBody.addEventListener("htmx:beforeRequest", (event) => {
  const form = event.target;
  if (form.id !== "attach") return;
  const report = document.getElementById("documents-report");
  report.replaceChildren();
  if (form.elements.file.files[0]?.size > form.dataset.largest) {
    event.preventDefault();
    report.append(failure({ status: 413, responseText: form.dataset.tooLarge }));
    return form.reset();
  }
  const { xhr } = event.detail;
  const bar = form.querySelector(".sending progress");
  bar.value = 0;
  form.dataset.doing = "sending";
  xhr.upload.addEventListener("progress", ({ loaded, total }) => (bar.value = loaded / total));
  xhr.upload.addEventListener("load", () => (form.dataset.doing = "reading"));
  xhr.addEventListener("loadend", () => {
    delete form.dataset.doing;
    delete panelBody.dataset.typed;
    form.reset();
  });
});
