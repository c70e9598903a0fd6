// The filters apply as they are typed, and the address holds them.

import { all, ask } from "./dom.js";
import { refresh } from "./polling.js";

const TYPING_MS = 120;

function go(url) {
  history.replaceState(null, "", url);
  return refresh();
}

function apply(form) {
  const query = new URLSearchParams(location.search);
  for (const name of ["limit", "cursor"]) query.delete(name);
  for (const [name, value] of new FormData(form)) {
    if (value.trim() === "") query.delete(name);
    else if (value !== query.getAll(name).at(-1)) query.set(name, value);
  }
  go(location.pathname + (query.size ? `?${query}` : ""));
}

async function suggest(input) {
  const source = input.dataset.suggest;
  const project = input.dataset.project ?? input.form.elements.project?.value ?? "";
  const prefix = input.value === input.defaultValue ? "" : input.value;
  const response = await ask(`/api/${source}?${new URLSearchParams({ prefix, project })}`).catch(() => null);
  const names = response?.ok ? (await response.json())[source] : [];
  input.list?.replaceChildren(...names.map((name) => new Option("", name)));
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.suggest && target.form?.id !== "filters") return;
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (target.dataset.suggest) suggest(target);
    if (target.form.id === "filters") apply(target.form);
  }, TYPING_MS);
});
document.addEventListener("focusin", ({ target }) => target.dataset?.suggest && suggest(target));
document.addEventListener("submit", (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  apply(event.target);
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
