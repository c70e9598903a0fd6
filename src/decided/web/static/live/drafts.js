// What someone has typed into a form is kept in this browser until they save it or discard it.

import { all, memory } from "./dom.js";

const fieldsOf = (act) => all("textarea, input:not([type=hidden])", act);
const isTick = (field) => field.type === "radio" || field.type === "checkbox";
export const isChanged = (field) => (isTick(field) ? field.checked : field.value !== field.defaultValue);
const drafts = () => memory.get("drafts") ?? {};

export const isInUse = (act) => act.open || fieldsOf(act).some(isChanged);

function keepDraft(act) {
  const changed = fieldsOf(act).filter(isChanged);
  const { draft: key, question, page } = act.dataset;
  act.classList.toggle("has-draft", changed.length > 0);
  if (!changed.length) return dropDraft(key);
  const typed = changed.map((field) => [field.name, field.value]);
  const text = changed.map((field) => (isTick(field) ? field.labels[0].textContent : field.value)).join("\n");
  memory.set("drafts", { ...drafts(), [key]: { typed, text, open: act.open, question, page } });
}

export function dropDraft(key) {
  const { [key]: dropped, ...others } = drafts();
  if (dropped) memory.set("drafts", others);
}

export function discard(act) {
  act.querySelector("form").reset();
  for (const alert of all("[role=alert]", act)) alert.hidden = true;
  act.open = false;
  act.classList.remove("has-draft");
  dropDraft(act.dataset.draft);
}

function fill(act, typed) {
  for (const field of fieldsOf(act)) {
    const values = typed.filter(([name]) => name === field.name).map(([, value]) => value);
    if (isTick(field)) field.checked = values.includes(field.value);
    else field.value = values[0] ?? field.defaultValue;
  }
  // The answer may have been typed when the form had no choices. Its box shows only under "Something else".
  const own = act.querySelector(".own");
  if (own?.form.elements.final_answer.value && !act.querySelector(":checked")) own.checked = true;
  act.classList.toggle("has-draft", typed.length > 0);
}

// The name that was last used is the default of every form.
export function keepName(form) {
  const field = form.querySelector("[data-name]");
  if (field) memory.set("name", field.value.trim());
}

function recallName() {
  const name = memory.get("name");
  for (const field of name ? all("[data-name]") : []) {
    const wasTyped = isChanged(field);
    field.defaultValue = name;
    if (!wasTyped && isChanged(field)) field.value = name;
  }
}

export function restoreDrafts() {
  recallName();
  const kept = drafts();
  for (const act of all("details.act").filter((each) => kept[each.dataset.draft] && !isInUse(each))) {
    fill(act, kept[act.dataset.draft].typed);
    act.open = kept[act.dataset.draft].open;
  }
}

// The drafts about decisions that have no form on this page, each after its key.
export function draftsElsewhere() {
  const here = new Set(all("details.act").map((act) => act.dataset.draft));
  return Object.entries(drafts()).filter(([key, draft]) => draft.page && !here.has(key));
}

function keepFold({ target }) {
  const kept = drafts();
  const draft = kept[target.dataset.draft];
  if (draft) memory.set("drafts", { ...kept, [target.dataset.draft]: { ...draft, open: target.open } });
}

document.addEventListener("input", ({ target }) => target.closest("details.act") && keepDraft(target.closest("details.act")));
document.addEventListener("toggle", keepFold, true);

// Another tab has typed, saved or discarded. Following it keeps this tab from writing older text back.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key !== "drafts") return;
  const [before, after] = [oldValue, newValue].map((value) => JSON.parse(value) ?? {});
  for (const act of all("details.act")) {
    const [was, now] = [before, after].map((kept) => kept[act.dataset.draft]?.typed ?? []);
    if (JSON.stringify(was) !== JSON.stringify(now)) fill(act, now);
  }
});
