// The forms that change a decision.

import { ask, byId, element, loadPage } from "./dom.js";
import { discard, draftsElsewhere, dropDraft } from "./drafts.js";
import { button, complain, focusNear, inTheFormsWords, link, note, post } from "./notes.js";
import { refresh } from "./polling.js";

const DONE = { resolve: "Answered", supersede: "Superseded", reopen: "Reopened", withdraw: "Withdrawn", amend: "Amended" };
const sent = new WeakMap();
const busy = new WeakSet();

function bodyOf(form) {
  const body = {};
  for (const [name, value] of new FormData(form)) {
    const field = form.querySelector(`[name="${name}"]`);
    if (field.type === "checkbox") body[name] = field.hasAttribute("value") ? [...(body[name] ?? []), value] : true;
    else if ("lines" in field.dataset) body[name] = value.split("\n").map((line) => line.trim()).filter(Boolean);
    else if (value.trim() || field.required || name === "final_answer") body[name] = value;
  }
  // A choice's value is JSON, so that the stored text goes back exactly.
  const { choice, ...rest } = body;
  if (choice) return { ...rest, final_answer: JSON.parse(choice) };
  return form.elements.choice && form.dataset.does === "resolve" ? { ...rest, other_answer: true } : rest;
}

async function send(form) {
  const act = form.closest(".act");
  if (busy.has(act)) return;
  busy.add(act);
  sent.set(act, bodyOf(form));
  const reply = await post(form.action, sent.get(act));
  busy.delete(act);
  if (!reply.error) return saved(act, reply.warnings);
  if (reply.httpStatus) sent.delete(act);
  complain(form, inTheFormsWords(form, reply));
  if (reply.httpStatus === 409 || reply.httpStatus === 0) explain(act);
}

async function saved(act, warnings = []) {
  if (!sent.delete(act)) return;
  const { page, question } = act.dataset;
  const card = act.closest(".card");
  const said = [`${DONE[act.querySelector("form").dataset.does]}`, ...(card ? [": ", link(page, question), " "] : [". "])];
  const made = note(card ?? act.closest(".acts"), ...said, ["Commit the ledger to share it.", ...warnings].join(" "));
  discard(act);
  made.focus({ preventScroll: true });
  await refresh();
  focusNear(made);
  const toEdit = card && (await loadPage(page).catch(() => null))?.querySelector(".to-edit");
  if (toEdit) made.firstChild.append(toEdit);
  made.scrollIntoView({ block: "nearest" });
}

// Says what became of the decision under a form. A save whose reply was lost turns out here to have worked.
async function explain(act) {
  const response = await ask(act.dataset.api).catch(() => null);
  if (busy.has(act) || !response) return;
  const form = act.querySelector("form");
  if (response.status === 404) return complain(form, "This decision is no longer in the ledger. Your text is kept.");
  const decision = await response.json();
  if (!response.ok || stateOf(decision) === act.dataset.state) return;
  const now = decision.chain.findLast((each) => !each.superseded_by && !each.withdrawn) ?? decision;
  const ours = sent.get(act);
  const [mine, stored] = ours?.final_answer ? [ours.final_answer, now.final_answer] : [ours?.rationale, whyEnded(decision)];
  if (mine && mine.trim() === stored?.trim()) return saved(act);
  const who = now.resolved_by && now.resolved_by !== "cli" ? now.resolved_by : "Someone";
  const canSupersede = form.dataset.does === "resolve" && stateOf(decision) === "resolved";
  const onward = link(act.dataset.page, canSupersede ? "Open it to supersede that answer." : "Show it as it is now.");
  const kept = act.classList.contains("has-draft") ? " Your text is kept." : "";
  complain(form, `${whatHappened(decision, now, who)}${kept} `, onward);
}

// A question that is withdrawn unanswered has the reason as its own rationale.
const whyEnded = (d) => d.ended_because ?? (d.withdrawn ? d.rationale : null);
const stateOf = (d) => (d.disputed ? "disputed" : d.withdrawn ? "withdrawn" : d.superseded_by ? "superseded" : d.status);

function whatHappened(decision, now, who) {
  if (decision.disputed) return "A merge brought rival answers to this while you were writing.";
  if (decision.withdrawn) return `This was withdrawn while you were writing: “${whyEnded(decision)}”.`;
  if (now.status === "open") return "This was reopened while you were writing.";
  if (now.status === "resolved") return `${who} answered this while you were writing: “${now.final_answer}”.`;
  return `${who} ${now.status} this while you were writing: “${now.rationale}”.`;
}

// A draft whose form is gone or filtered out is shown in a note, from which its text can be copied.
const mentioned = new Map();
export function mentionDraftsElsewhere() {
  const place = byId("drafts");
  if (!place) return;
  const formless = new Map(draftsElsewhere().filter(([, { page }]) => page.startsWith(place.dataset.under)));
  for (const [key, made] of mentioned) {
    if (formless.has(key)) continue;
    made.remove();
    mentioned.delete(key);
  }
  for (const [key, { page, question, text }] of formless) {
    if (mentioned.has(key)) continue;
    const drop = button("Discard it", () => {
      dropDraft(key);
      focusNear(mentioned.get(key));
      mentionDraftsElsewhere();
    });
    const typed = element("p", { className: "text quote", dir: "auto" }, text);
    mentioned.set(key, note(place, "You have an unsaved draft about ", link(page, question), typed, drop));
  }
}

document.addEventListener("refreshed", mentionDraftsElsewhere);
document.addEventListener("outdated", ({ target }) => explain(target));
document.addEventListener("submit", (event) => {
  if (!(event.target.dataset.does in DONE)) return;
  event.preventDefault();
  send(event.target);
});
document.addEventListener("change", ({ target }) => {
  if (target.name === "choice") target.form.elements.final_answer.required = target.value === "";
});
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".discard")) return;
  const act = target.closest(".act");
  discard(act);
  act.querySelector("summary").focus();
  refresh();
});
