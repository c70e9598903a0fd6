// Marking what only this computer has, and the button that shares it.

import { all, byId, element } from "./dom.js";
import { keepName } from "./drafts.js";
import { failureNote, note, post } from "./notes.js";
import { refresh } from "./polling.js";

function markUnshared() {
  const ids = all("#unshared form").flatMap(({ dataset }) => JSON.parse(dataset.cards).map((card) => `card-${dataset.project}-${card}`));
  const marked = new Set(ids.map(byId).filter(Boolean));
  for (const card of [...all("[data-unshared]"), ...marked]) card.toggleAttribute("data-unshared", marked.has(card));
  for (const made of all("[data-until]")) if (byId(made.dataset.until)) made.remove();
}

async function share(form) {
  const button = form.querySelector("button");
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  keepName(form);
  for (const old of all("#unshared .note")) old.remove();
  const working = note(form, "Sharing…");
  const { error, committed, pushed, ask = [] } = await post(form.action, { name: form.elements.name.value });
  const outcome = pushed ? "Shared." : !ask.length ? "It was already shared." : committed ? "Saved on this computer, but not shared." : "Not shared.";
  const requests = ask.length ? [" Send this to a developer:", element("pre", { className: "whole" }, ask.join("\n\n"))] : [];
  const failed = error || (ask.length && !pushed);
  const made = (failed ? failureNote : note)(working, error ?? outcome, ...requests);
  working.remove();
  button.ariaDisabled = null;
  if (!failed) form.remove();
  if (!error && !ask.length) made.dataset.until = form.id; // "Shared." stops being true when the form is back.
  made.focus({ preventScroll: true });
  refresh();
}

document.addEventListener("refreshed", markUnshared);
document.addEventListener("submit", (event) => {
  if (event.target.dataset.does !== "share") return;
  event.preventDefault();
  share(event.target);
});
