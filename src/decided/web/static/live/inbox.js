// The inbox: promoting and dismissing one item or several, and taking a dismissal back.

import { all, byId, element, memory } from "./dom.js";
import { discard } from "./drafts.js";
import { button, complain, focusNear, inTheFormsWords, link, note, post } from "./notes.js";
import { refresh } from "./polling.js";

const SETTLING_MS = 500;
let movedAt = -Infinity;
let busy = false;

// What has just slid under the pointer is not meant by the second half of a double click.
const isSecondClick = () => performance.now() - movedAt < SETTLING_MS;
const line = (...content) => element("p", {}, ...content);

const VERBS = {
  async promote(card, form) {
    const field = form.elements.mission;
    const mission = (form.id === "several" && card.dataset.mission) || field.value;
    const reply = await post(`${card.dataset.api}/promote`, { mission, new: form.elements.new?.checked ?? false });
    if (reply.error) return reply;
    if (!card.dataset.mission) memory.set(`mission ${field.dataset.project}`, mission);
    discard(card.querySelector(".act"));
    const query = new URLSearchParams({ project: card.dataset.project, mission: reply.mission_slug });
    const result = link(`/decisions/${reply.decision_id}?${query}`, reply.title);
    return { said: reply.notes.length ? line(result, ` ${reply.notes.join(" ")}`) : line(`Promoted into ${reply.mission_slug}: `, result) };
  },
  async dismiss(card) {
    const reply = await post(`${card.dataset.api}/dismiss`);
    const { question } = card.dataset;
    if (reply.error) return reply;
    if (!reply.count) return { said: line(`Not dismissed, since it was already promoted: ${question}`) };
    return { said: line(`Dismissed: ${question}`), undo: `${card.dataset.api}/restore` };
  },
};

async function apply(verb, form, cards) {
  if (!cards.length) return complain(form, "Tick the items first.");
  const replies = [];
  for (const card of cards) replies.push({ card, ...(await VERBS[verb](card, form)) });
  const done = replies.filter((reply) => reply.said);
  const failures = replies.filter((reply) => reply.error);
  form.querySelector("[role=alert]").hidden = true;
  if (failures.length) {
    complain(form, ...failures.map((each) => `${cards.length > 1 ? `${each.card.dataset.question} ` : ""}${inTheFormsWords(form, each)} `));
  }
  if (!done.length) return;
  const undos = done.flatMap((reply) => reply.undo ?? []);
  const last = undos.length ? [button("Undo", () => undo(undos, made))] : verb === "promote" ? ["Commit the ledger to share it."] : [];
  const made = note(form.id === "several" ? form : cards[0], ...done.map((reply) => reply.said), ...last);
  made.focus({ preventScroll: true });
  await refresh();
  movedAt = performance.now();
  focusNear(made);
}

async function undo(urls, made) {
  if (isSecondClick()) return;
  for (const url of urls) {
    const { error } = await post(url);
    if (error) return made.firstChild.append(line(error));
  }
  await refresh();
  made.remove();
  all(".card").find((card) => urls.includes(`${card.dataset.api}/restore`))?.querySelector(".stop").focus();
}

async function capture(form) {
  const reply = await post(form.action);
  const skips = reply.skipped?.map((skip) => `Skipped one: ${skip.reason}.`) ?? [];
  note(form.parentElement, reply.error ?? [`New answers: ${reply.answers}.`, ...skips].join(" "));
  await refresh();
}

export function recallMissions() {
  for (const field of all("input[data-remember]")) {
    field.defaultValue = memory.get(`mission ${field.dataset.project}`) ?? field.defaultValue;
  }
}

document.addEventListener("refreshed", recallMissions);
document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-all") for (const box of all(".tick")) box.checked = target.checked;
  else if (target.matches(".tick")) byId("tick-all").checked = all(".tick").every((box) => box.checked);
});
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const verb = event.submitter?.dataset.does ?? form.dataset.does;
  if (verb !== "capture" && !(verb in VERBS)) return;
  event.preventDefault();
  if (busy || (verb === "dismiss" && isSecondClick())) return;
  busy = true;
  const chosen = form.id === "several" ? all(".tick:checked") : [form];
  await (verb === "capture" ? capture(form) : apply(verb, form, chosen.map((each) => each.closest(".card"))));
  if (form.id === "several") form.elements["tick-all"].checked = false;
  busy = false;
});
