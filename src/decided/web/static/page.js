// What every page does, served or static: the theme, the keys, and the static copy's search.
// This is a classic script, since a browser loads no module from a disk.
"use strict";

(() => {
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  try {
    root.dataset.theme = localStorage.getItem("theme") ?? "";
  } catch {
    // Storage is turned off, so the system's theme holds.
  }

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = wanted === system ? "" : wanted;
    localStorage.setItem("theme", root.dataset.theme);
  }

  function step(by) {
    const stops = all(".stop").filter((stop) => stop.offsetParent);
    const here = stops.findIndex((stop) => stop.closest("li").contains(document.activeElement));
    const next = here < 0 ? stops.find((stop) => stop.getBoundingClientRect().top > 60) : stops[here + by];
    next?.focus({ preventScroll: true });
    next?.closest("li").scrollIntoView({ block: "nearest" });
  }

  function open(card) {
    card.querySelector("details").open = true;
    card.querySelector("details button").focus();
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const search = document.querySelector(".search");
    const tab = document.getElementById(`tab${event.key}`);
    if (event.key === "/" && search) search.focus();
    else if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
    else if (tab) tab.click();
    else if (event.key === "Enter" && event.target.matches("h3.stop")) open(event.target.closest("li"));
    else return;
    event.preventDefault();
  }

  const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

  function startSieve(form) {
    const cards = all(".card").map((card) => [card, plain(card.dataset.text)]);
    const fields = ["q", "mission", "status"].map((name) => form.elements[name]);

    function sift() {
      const [words, mission, status] = fields.map((field) => field.value);
      const wanted = plain(words).split(/[^\p{L}\p{M}\p{N}]+/u);
      for (const [card, text] of cards) {
        const fits = ["", card.dataset.mission].includes(mission) && ["", card.dataset.status].includes(status);
        card.hidden = !fits || !wanted.every((word) => text.includes(word));
      }
      for (const day of all(".day")) day.hidden = !day.querySelector(".card:not([hidden])");
      const count = cards.filter(([card]) => !card.hidden).length;
      document.getElementById("total").textContent = `${count} decision${count === 1 ? "" : "s"}`;
      for (const chart of all(".chart")) chart.hidden = count < cards.length;
      document.getElementById("nothing").hidden = count > 0;
    }

    for (const field of fields) field.value = new URLSearchParams(location.search).get(field.name) ?? "";
    sift();
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      sift();
      const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
      history.replaceState(null, "", `?${query}`);
    });
  }

  document.addEventListener("keydown", onKey);
  document.addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", switchTheme);
    const narrow = matchMedia("(max-width: 800px)");
    const foldFilters = () => all(".filters").forEach((filters) => (filters.open = !narrow.matches));
    narrow.addEventListener("change", foldFilters);
    foldFilters();
    all("#sieve").forEach(startSieve);
  });
})();
