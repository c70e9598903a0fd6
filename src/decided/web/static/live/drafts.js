// What someone has typed into a form is kept in this browser until they save it or discard it.

import { all, memory } from "./dom.js";

const fieldsOf = (act) => all("textarea, input:not([type=hidden])", act);
const isTick = (field) => field.type === "radio" || field.type === "checkbox";
const isChanged = (field) => (isTick(field) ? field.checked : field.value !== field.defaultValue);
const drafts = () => memory.get("drafts") ?? {};

export const isInUse = (act) => act.open || fieldsOf(act).some(isChanged);

export function keepDraft(act) {
  const typed = fieldsOf(act).filter(isChanged).map((field) => [field.name, field.value]);
  const { draft: key, question, page } = act.dataset;
  act.classList.toggle("has-draft", typed.length > 0);
  if (typed.length) memory.set("drafts", { ...drafts(), [key]: { typed, open: act.open, question, page } });
}

export function dropDraft(key) {
  const { [key]: dropped, ...others } = drafts();
  if (dropped) memory.set("drafts", others);
}

export function discard(act) {
  act.querySelector("form").reset();
  act.querySelector("[role=alert]").hidden = true;
  act.open = false;
  act.classList.remove("has-draft");
  dropDraft(act.dataset.draft);
}

export function restoreDrafts() {
  const kept = drafts();
  for (const act of all("details.act").filter((each) => kept[each.dataset.draft] && !isInUse(each))) {
    const { typed, open } = kept[act.dataset.draft];
    for (const field of fieldsOf(act)) {
      const values = typed.filter(([name]) => name === field.name).map(([, value]) => value);
      if (isTick(field)) field.checked = values.includes(field.value);
      else if (values.length) field.value = values[0];
    }
    act.open = open;
    act.classList.add("has-draft");
  }
}

// The drafts about decisions that have no form on this page, each after its key.
export function draftsElsewhere() {
  const here = new Set(all("details.act").map((act) => act.dataset.draft));
  return Object.entries(drafts()).filter(([key, draft]) => draft.page && !here.has(key));
}

document.addEventListener("input", ({ target }) => {
  const act = target.closest("details.act");
  if (!act) return;
  dropDraft(act.dataset.draft);
  keepDraft(act);
});
document.addEventListener("toggle", ({ target }) => target.matches(".act") && keepDraft(target), true);
