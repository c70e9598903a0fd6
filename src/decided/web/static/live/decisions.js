// The forms that change a decision.

import { ask, byId, element, loadPage } from "./dom.js";
import { discard, draftsElsewhere, dropDraft, isChanged, keepName } from "./drafts.js";
import { button, complain, focusNear, inTheFormsWords, link, note, post } from "./notes.js";
import { refresh } from "./polling.js";

const DONE = { resolve: "Answered", supersede: "Superseded", reopen: "Reopened", withdraw: "Withdrawn", amend: "Amended" };
const sent = new WeakMap();
const busy = new WeakSet();

// An amendment sends only what was changed, so that it undoes nobody else's. An emptied field removes its value.
function bodyOf(form) {
  const isAmendment = form.dataset.does === "amend";
  const body = {};
  for (const [name, value] of new FormData(form)) {
    const field = form.querySelector(`[name="${name}"]`);
    if (field.type === "checkbox") body[name] = field.hasAttribute("value") ? [...(body[name] ?? []), value] : true;
    else if (name === "given") Object.assign(body, JSON.parse(value));
    else if (isAmendment && !isChanged(field)) continue;
    else if (field.dataset.split) body[name] = value.split(RegExp(field.dataset.split)).map((part) => part.trim()).filter(Boolean);
    else if (value.trim() || field.required || isAmendment || name === "final_answer") body[name] = value;
  }
  // A choice's value is JSON, so that the stored text goes back exactly.
  const { choice, ...rest } = body;
  if (choice) return { ...rest, final_answer: JSON.parse(choice) };
  return form.elements.choice && form.dataset.does === "resolve" ? { ...rest, other_answer: true } : rest;
}

async function send(form) {
  const act = form.closest(".act");
  if (busy.has(act)) return;
  const body = bodyOf(form);
  if (!Object.keys(body).length) return complain(form, "Nothing in this form has been changed.");
  busy.add(act);
  sent.set(act, body);
  const reply = (await refusalIfEnded(act, form)) ?? (await post(form.action, body));
  busy.delete(act);
  if (!reply.error) return saved(act, reply);
  if (reply.httpStatus) sent.delete(act);
  complain(form, inTheFormsWords(form, reply));
  if (reply.httpStatus === 409 || reply.httpStatus === 0) explain(act);
}

// The ledger lets an ended decision be amended. Whoever opened this form meant the one that was current.
async function refusalIfEnded(act, form) {
  if (form.dataset.does !== "amend") return null;
  const decision = await ask(act.dataset.api).then((response) => response.json()).catch(() => ({}));
  const hasEnded = decision.superseded_by || decision.withdrawn || ![undefined, null, "proposed"].includes(decision.written_status);
  return hasEnded ? { error: "This decision has ended, so nothing was saved.", httpStatus: 409 } : null;
}

// `result` is the decision that the save left standing.
async function saved(act, result) {
  if (!sent.delete(act)) return;
  const { page, question, state } = act.dataset;
  const [card, form] = [act.closest(".card"), act.querySelector("form")];
  const said = [DONE[form.dataset.does], ...(card ? [": ", link(page, question)] : ["."])];
  const settled = ["Settled: ", link(page.replace(/[^/?]+\?/, `${result.decision_id}?`), result.final_answer)];
  const warnings = (result.warnings ?? []).map((warning) => element("p", {}, warning));
  const made = note(card ?? act.closest(".acts"), ...(state === "disputed" && result.final_answer ? settled : said), ...warnings);
  keepName(form);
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
  if (mine && mine.trim() === stored?.trim()) return saved(act, now);
  const who = now.resolved_by && now.resolved_by !== "cli" ? now.resolved_by : "Someone";
  const canSupersede = form.dataset.does === "resolve" && stateOf(decision) === "resolved";
  const onward = link(act.dataset.page, canSupersede ? "Open it to supersede that answer." : "Show it as it is now.");
  const kept = act.classList.contains("has-draft") ? " Your text is kept." : "";
  complain(form, `${whatHappened(decision, now, who)}${kept} `, onward);
}

// A question that is withdrawn unanswered has the reason as its own rationale.
const whyEnded = (d) => d.ended_because ?? (d.withdrawn ? d.rationale : null);
// As `Decision.label`.
const stateOf = (d) =>
  ["disputed", "reopened", "withdrawn"].find((state) => d[state]) ?? (d.superseded_by ? "superseded" : (d.written_status ?? d.status));

function whatHappened(decision, now, who) {
  if (decision.disputed) return "A merge brought rival answers to this while you were writing.";
  if (decision.written_status) return `Its document came to say “${decision.written_status}” while you were writing.`;
  if (stateOf(decision) === "withdrawn") return `This was withdrawn while you were writing: “${whyEnded(decision)}”.`;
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
