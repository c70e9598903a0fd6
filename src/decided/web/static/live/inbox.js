// The inbox: promoting and dismissing one item or several, and taking a dismissal back.

import { all, element, memory } from "./dom.js";
import { discard } from "./drafts.js";
import { button, failureNote, focusNear, inTheFormsWords, link, note, post } from "./notes.js";
import { refresh } from "./polling.js";

const SETTLING_MS = 500;
let movedAt = -Infinity;
let busy = false;
let lastFailure;

// What has just slid under the pointer is not meant by the second half of a double click.
const isSecondClick = () => performance.now() - movedAt < SETTLING_MS;
const line = (...content) => element("p", {}, ...content);

const VERBS = {
  async promote(card, form, chosen) {
    const mission = chosen?.(card) ?? form.elements.mission.value;
    const isElsewhere = form.id === "several" && card.dataset.mission && card.dataset.mission !== mission.trim();
    if (isElsewhere && !chosen) return { elsewhere: true };
    const reply = await post(`${card.dataset.api}/promote`, { mission, new: form.elements.new?.checked ?? false });
    if (reply.error) return reply;
    const query = new URLSearchParams({ project: card.dataset.project, mission: reply.mission_slug });
    const result = link(`/decisions/${reply.decision_id}?${query}`, reply.title);
    if (!reply.promoted) {
      const waysOut = " Supersede that decision, make a new one under Promote, or dismiss the item.";
      return { refused: line("Not promoted, since the ledger has another outcome: ", result, waysOut) };
    }
    if (!card.dataset.mission) memory.set(`mission ${card.dataset.project}`, mission);
    discard(card.querySelector(".act"));
    return { said: line(`Promoted into ${reply.mission_slug}: `, result) };
  },
  async dismiss(card) {
    const reply = await post(`${card.dataset.api}/dismiss`);
    const { question } = card.dataset;
    if (reply.error) return reply;
    if (!reply.count) return { said: line(`Not dismissed, since it was already promoted: ${question}`) };
    return { said: line(`Dismissed: ${question}`), undo: `${card.dataset.api}/restore` };
  },
};

// All is said in notes after `place`. The first stands there at once, since a refresh may take the card or form away.
async function apply(verb, form, cards, place, chosen) {
  const working = note(place, "Working…");
  lastFailure?.remove();
  const replies = [];
  for (const card of cards) replies.push({ card, ...(await VERBS[verb](card, form, chosen)) });
  const failures = cards.length ? failuresIn(replies, form) : ["Tick the items first."];
  const unanswered = replies.filter((reply) => reply.httpStatus === 0).map((reply) => reply.card);
  if (unanswered.length) failures.push(button("Try again", () => oneAtATime(() => apply(verb, form, unanswered, lastFailure, chosen))));
  if (failures.length) lastFailure = failureNote(working, ...failures);
  const made = successNote(replies, working);
  const question = askWhere(form, replies.filter((reply) => reply.elsewhere).map((reply) => reply.card), working);
  working.remove();
  if (!made) return (question ?? lastFailure).focus();
  made.focus({ preventScroll: true });
  await refresh();
  movedAt = performance.now();
  if (question) question.focus();
  else focusNear(made);
}

// Another mission has these items' questions. Nothing is written for them until the person says where.
function askWhere(form, cards, place) {
  if (!cards.length) return null;
  const typed = form.elements.mission.value;
  const choice = (label, chosen) =>
    button(label, () => oneAtATime(() => apply("promote", form, cards, made, chosen).then(() => made.remove())));
  const lines = cards.map(({ dataset }) => line(`The mission ${dataset.mission} already has this question: ${dataset.question}`));
  const choices = [choice("Answer it there", (card) => card.dataset.mission), " ", choice(`Put it into ${typed}`, () => typed)];
  const made = note(place, ...lines, line(...choices));
  made.classList.remove("good");
  return made;
}

// Items that failed for one reason share a line.
function failuresIn(replies, form) {
  const byReason = Map.groupBy(replies.filter((reply) => reply.error), (reply) => inTheFormsWords(form, reply));
  const named = (alike) => (alike.length > 1 ? `${alike.length} items:` : alike[0].card.dataset.question);
  const errors = [...byReason].map(([reason, alike]) => line(element("b", {}, named(alike)), ` ${reason}`));
  return [...errors, ...replies.flatMap((reply) => reply.refused ?? [])];
}

function successNote(replies, place) {
  const done = replies.filter((reply) => reply.said);
  if (!done.length) return null;
  const undos = done.flatMap((reply) => reply.undo ?? []);
  const last = undos.length ? [button("Undo", () => undo(undos, made))] : [];
  const made = note(place, ...done.map((reply) => reply.said), ...last);
  return made;
}

async function oneAtATime(work) {
  if (busy) return;
  busy = true;
  await work().finally(() => (busy = false));
}

async function undo(urls, made) {
  if (isSecondClick()) return;
  for (const url of urls) {
    const { error } = await post(url);
    if (error) return made.firstChild.append(line(error));
  }
  await refresh();
  made.remove();
  focusRestored(urls);
}

async function restore(form) {
  const { error } = await post(form.action);
  if (error) return failureNote(form.closest("li"), error);
  await refresh();
  focusRestored([form.getAttribute("action")]);
}

function focusRestored(urls) {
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

function showWhetherAllAreTicked() {
  for (const box of all("#tick-all")) box.checked = all(".tick").every((tick) => tick.checked);
}

document.addEventListener("refreshed", recallMissions);
document.addEventListener("refreshed", showWhetherAllAreTicked);
document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-all") for (const box of all(".tick")) box.checked = target.checked;
  else if (target.matches(".tick")) showWhetherAllAreTicked();
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  const verb = event.submitter?.dataset.does ?? form.dataset.does;
  const simple = { capture, restore }[verb];
  if (!simple && !(verb in VERBS)) return;
  event.preventDefault();
  if (simple) return oneAtATime(() => simple(form));
  if (verb === "dismiss" && isSecondClick()) return;
  const own = form.closest(".card");
  const cards = own ? [own] : all(".card:has(.tick:checked)");
  oneAtATime(() => apply(verb, form, cards, own ?? form));
});
