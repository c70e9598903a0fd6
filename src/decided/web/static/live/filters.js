// The filters apply as they are typed, and the address holds them.

import { all, ask, byId } from "./dom.js";
import { refresh } from "./polling.js";

const TYPING_MS = 120;
const timers = new WeakMap();
const latestRequest = new WeakMap();

function afterTyping(target, work) {
  clearTimeout(timers.get(target));
  timers.set(target, setTimeout(work, TYPING_MS, target));
}

function go(url) {
  history.replaceState(null, "", url);
  return refresh();
}

function queryOf(form) {
  const query = new URLSearchParams(location.search);
  for (const name of ["limit", "cursor"]) query.delete(name);
  for (const [name, value] of new FormData(form)) {
    if (value.trim() === "") query.delete(name);
    else if (value !== query.getAll(name).at(-1)) query.set(name, value);
  }
  return query;
}

function apply(form) {
  clearTimeout(timers.get(form));
  const query = queryOf(form);
  return go(location.pathname + (query.size ? `?${query}` : ""));
}

// Replies may arrive in any order, so only that to the latest request is shown.
async function suggest(input) {
  if (!input.list) return;
  const mine = Symbol();
  latestRequest.set(input.list, mine);
  const source = input.dataset.suggest;
  const project = input.dataset.project ?? input.form.elements.project?.value ?? "";
  const prefix = input.value === input.defaultValue ? "" : input.value;
  const response = await ask(`/api/${source}?${new URLSearchParams({ prefix, project })}`).catch(() => null);
  const names = response?.ok ? (await response.json())[source] : [];
  if (latestRequest.get(input.list) === mine) input.list.replaceChildren(...names.map((name) => new Option("", name)));
}

function onInput({ target }) {
  if (target.dataset.suggest) afterTyping(target, suggest);
  if (target.form?.id === "filters") afterTyping(target.form, apply);
}

// A page can be typed into before its scripts have loaded.
export function applyWhatWasTypedEarly() {
  for (const target of all("#filters input")) if (target.value !== target.defaultValue) onInput({ target });
}

document.addEventListener("input", onInput);
document.addEventListener("focusin", ({ target }) => target.dataset?.suggest && suggest(target));
document.addEventListener("submit", async (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  await apply(event.target);
  event.target.dispatchEvent(new Event("searched", { bubbles: true }));
});

// Clearing loads no page, which would lose whatever is typed while it loads.
document.addEventListener("click", (event) => {
  if (!event.target.matches("a.clear") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  for (const field of all("input, select", byId("filters"))) field.value = field.defaultValue = "";
  go(event.target.href);
});

// A link that sets a few filters was made for the others as they were. More may have been typed since.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-sets]");
  if (!link) return;
  const query = queryOf(byId("filters"));
  for (const [name, value] of new URL(link.getAttribute("href"), location).searchParams) {
    if (link.dataset.sets.split(" ").includes(name)) query.set(name, value);
  }
  link.setAttribute("href", `${location.pathname}?${query}`);
});

// "Show more" hands the focus to the first of the new rows.
document.addEventListener("click", async (event) => {
  const link = event.target;
  if (!link.matches(".more .button") || link.search.includes("cursor=")) return;
  event.preventDefault();
  const list = link.closest("section, #content");
  const before = new Set(all(".stop", list));
  await go(link.href);
  all(".stop", list).find((stop) => !before.has(stop))?.focus({ preventScroll: true });
});
