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

  function goToFirstResult() {
    if (document.activeElement.matches(".search")) all(".stop").find((stop) => stop.offsetParent)?.focus();
  }

  function open(card) {
    card.querySelector("details").open = true;
    card.querySelector("details form button").focus();
  }

  // Browsers differ in whether Escape empties a search box, and in whether they say that it did.
  function leave(field) {
    if (field.type === "search") {
      field.value = "";
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    field.blur();
    field.closest(".act")?.querySelector("summary").focus();
  }

  // Back returns the keyboard to the link that was followed.
  function keepPlace(event) {
    const stop = event.target.closest("a.stop[id]");
    if (stop) history.replaceState({ stop: stop.id }, "");
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) {
      if (event.key === "Escape") leave(event.target);
      if (event.target.matches(".search") && ["ArrowDown", "Enter"].includes(event.key) && !event.isComposing) {
        event.preventDefault();
        event.target.form.requestSubmit();
      }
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

  // As `words` in recall/words.py, which made each card's `data-words`.
  const LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", æ: "ae", œ: "oe", ı: "i", ß: "ss", ς: "σ" };
  const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{3ffff}]+/gu;
  function wordsOf(text) {
    const plain = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").normalize("NFC");
    const spelled = [...plain].map((letter) => LETTERS[letter] ?? letter).join("");
    const found = spelled.replace(UNSPACED, " $& ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    return found.map((word) => (word.match(UNSPACED) ? [...word].join(" ") : word));
  }

  // As the server's search: every word starts a word of the decision, or the text is an end of its id.
  function searching(text) {
    const wanted = wordsOf(text);
    const part = text.trim().toLowerCase().replace(/^dm-/, "");
    const isId = /^(?=.*\d)[a-z\d]{6,}$/.test(part);
    return ({ words, decision }) =>
      !text.trim() ||
      (wanted.length > 0 && wanted.every((word) => ` ${words}`.includes(` ${word}`))) ||
      (isId && (decision.startsWith(part) || decision.endsWith(part)));
  }

  function startSieve(form) {
    const cards = all(".card");
    const fields = ["q", "mission", "status"].map((name) => form.elements[name]);

    function sift() {
      const [words, mission, status] = fields.map((field) => field.value);
      const isFound = searching(words);
      const isWhole = cards.some((card) => card.dataset.mission === mission);
      const part = mission.trim().toLowerCase().replaceAll(" ", "-");
      for (const card of cards) {
        const facts = card.dataset;
        const isInMission = isWhole ? facts.mission === mission : facts.mission.toLowerCase().includes(part);
        card.hidden = !(isInMission && (!status || facts.states.split(" ").includes(status)) && isFound(facts));
      }
      for (const day of all(".day")) day.hidden = !day.querySelector(".card:not([hidden])");
      const count = cards.filter((card) => !card.hidden).length;
      document.getElementById("total").textContent = `${count} decision${count === 1 ? "" : "s"}`;
      for (const chart of all(".chart")) chart.hidden = count < cards.length;
      document.getElementById("nothing").hidden = count > 0;
    }

    for (const field of fields) field.value = new URLSearchParams(location.search).get(field.name) ?? "";
    sift();
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      goToFirstResult();
    });
    form.addEventListener("input", () => {
      sift();
      const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
      history.replaceState(null, "", `?${query}`);
    });
  }

  document.addEventListener("keydown", onKey);
  document.addEventListener("click", keepPlace);
  document.addEventListener("searched", goToFirstResult);
  document.addEventListener(root.id === "entrance" ? "entered" : "DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", switchTheme);
    const narrow = matchMedia("(max-width: 800px)");
    const foldFilters = () => all(".filters").forEach((filters) => (filters.open = !narrow.matches));
    narrow.addEventListener("change", foldFilters);
    foldFilters();
    all("#sieve").forEach(startSieve);
    document.getElementById(history.state?.stop)?.focus({ preventScroll: true });
  });
})();
