// Sends a player's commands one at a time, each against the version that the last one left.
// A button names its command, and takes its fields from its form and from the data around it.
const dialog = document.getElementById("dialog");
const notice = document.getElementById("notice");
const sender = document.getElementById("commands");
const FIELDS = ["version", "narration", "passage", "parent", "take", "target", "everywhere"];

let queue = Promise.resolve();
let refusals = 0;

// `fields` is asked only when the command's turn comes. Resolves to whether it was accepted.
function command(name, fields = () => ({})) {
  const refusalsAtPress = refusals;
  // Presses made before a refusal were aimed at a story that was not there.
  queue = queue.then(() => refusals === refusalsAtPress && post(name, fields()));
  return queue;
}

async function post(name, fields) {
  if (!fields || "reader" in play.dataset || "out" in play.dataset) return false;
  let reply = { status: 0 };
  const values = { version: play.dataset.version, ...fields };
  const handler = (_, { xhr }) => (reply = xhr);
  await htmx.ajax("POST", `${name}/`, { source: sender, values, handler }).catch(() => {});

  const fragment = parse([200, 409].includes(reply.status) ? reply.responseText : "");
  const place = [...play.querySelectorAll("dialog[open] .refusals")].at(-1) ?? notice;
  notice.replaceChildren();
  await receive(fragment);
  if (reply.status === 200) return true;
  refusals += 1;
  place.replaceChildren(...(fragment.querySelector("story-refusal")?.children ?? [failure(reply)]));
  return false;
}

function failure({ status, responseText }) {
  const message = document.createElement("p");
  message.className = "notice error";
  message.textContent = [413, 507].includes(status) ? responseText : play.dataset[status ? "failed" : "unreachable"];
  return message;
}

function fieldsOf(button) {
  const fields = dialog.contains(button) ? Object.fromEntries(new FormData(button.form)) : {};
  for (const name of FIELDS) {
    const holder = button.closest(`[data-${name}]`);
    // The page's own version is read later, when the command's turn comes.
    if (holder && (holder !== play || name === "narration")) fields[name] = holder.dataset[name];
  }
  return fields;
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-command]");
  if (!button) return;
  event.preventDefault();
  const { command: name, control, ask, putBack, showsStory } = button.dataset;
  if (ask && !confirm(ask)) return;
  if (putBack) button.form.elements.text.value = putBack;
  const fields = fieldsOf(button);
  const form = dialog.contains(button) && button.form;
  const hadFocus = button.matches(":focus-visible");
  const wanted = () => (form ? dialog.open : !control || can(control));
  const accepted = await command(name, () => wanted() && fields);
  if (accepted && form) dialog.close();
  if (accepted && showsStory !== undefined) uncoverStory();
  if (accepted && !/^(correct|save-points\/add|.*\/(rename|discard|accept))$/.test(name)) showNewest();
  // The player has now seen the story as it stands, so a second press is a choice.
  if (!accepted && form && !("confirms" in form.dataset)) form.dataset.version = play.dataset.version;
  if (hadFocus && !dialog.open && !button.matches("#play :enabled")) refocus(button);
});

function can(control) {
  return play.dataset.can.split(" ").includes(control);
}

// A redraw has taken away the button that had the keyboard.
function refocus(button) {
  const parent = button.closest("[data-parent]")?.dataset.parent;
  const steps = [...passages.querySelectorAll(`[data-parent="${parent}"] :enabled`)];
  (steps.find((step) => step.ariaLabel === button.ariaLabel) ?? steps[0] ?? box).focus();
}
