// What a served page does: it keeps itself current, filters as you type, and sends its forms to the API.
// All markup comes from the server's templates. This file only ever sets text.
"use strict";

(() => {
  const POLL_MS = 2000;
  const SETTLING_MS = 500;
  const TYPING_MS = 120;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);
  const served = new Map(all("[data-live]").map((region) => [region.id, region.outerHTML]));

  // Unlike fetch, this parses a page without a string passing through the script, as the policy demands.
  function load(url) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("GET", url);
      request.responseType = "document";
      request.onload = () => (request.response ? resolve(request.response) : reject(request.status));
      request.onerror = () => reject(0);
      request.send();
    });
  }

  // A form that is open stays as it is, and the focus stays where it was.
  function replace(fresh) {
    const old = byId(fresh.id);
    if (!old || served.get(fresh.id) === fresh.outerHTML) return;
    served.set(fresh.id, fresh.outerHTML);
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    const open = all("details.act[open]", old);
    old.replaceWith(fresh);
    for (const form of open) {
      if (byId(form.id)) byId(form.id).replaceWith(form);
      else if (all("textarea", form).some((field) => field.value)) keepDraft(form, fresh);
    }
    if (focused) (focused.isConnected ? focused : byId(focused.id))?.focus({ preventScroll: true });
  }

  function keepDraft(form, region) {
    if (region.contains(form) || !form.dataset.question) return;
    region.prepend(form);
    const link = Object.assign(document.createElement("a"), { href: form.dataset.page, target: "_blank" });
    link.textContent = form.dataset.question;
    complain(form, link, " changed elsewhere while you were writing. Copy your text, and supersede it there.");
    form.querySelector("button").hidden = true;
  }

  // Each source polls by itself, and a slow one less often, so that none keeps the server busy.
  function poller(address) {
    let timer, latest;
    async function poll() {
      clearTimeout(timer);
      const started = performance.now();
      const mine = (latest = Symbol());
      try {
        const page = await load(address());
        if (mine !== latest) return;
        all("[data-live], [data-part]", page).filter((region) => wanted(region, page)).forEach(replace);
        byId("offline").hidden = true;
      } catch (status) {
        if (mine !== latest) return;
        byId("offline").hidden = false;
        byId("offline").textContent = status
          ? "The server refused this page. Open the link that `decided serve` printed."
          : "The server is not answering, so this may be out of date. Is `decided serve` still running?";
      }
      const pause = Math.min(Math.max(POLL_MS, 10 * (performance.now() - started)), 60_000);
      timer = setTimeout(() => document.hidden || poll(), pause);
    }
    return poll;
  }

  // A whole page has only an empty place for each part.
  const wanted = (region, page) => !region.dataset.part || !page.getElementById("main");

  function partAddress(path) {
    const query = new URLSearchParams(location.search);
    query.delete("limit");
    query.delete("cursor");
    return `${path}?${query}`;
  }

  const pollers = [
    poller(() => location.href),
    ...all("[data-part]").map((part) => poller(() => partAddress(part.dataset.part))),
  ];
  const refresh = () => Promise.all(pollers.map((poll) => poll()));

  function go(url) {
    history.replaceState(null, "", url);
    return refresh();
  }

  function filter(form) {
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
    const response = await fetch(`/api/${source}?${new URLSearchParams({ prefix, project })}`).catch(() => null);
    const names = response?.ok ? (await response.json())[source] : [];
    input.list.replaceChildren(...names.map((name) => new Option("", name)));
  }

  function answerIn(form) {
    const given = Object.fromEntries(new FormData(form));
    return {
      final_answer: given.choice ? JSON.parse(given.choice) : given.final_answer,
      rationale: given.rationale,
      resolved_by: given.resolved_by.trim() || null,
      by: "human",
    };
  }

  const ACTIONS = {
    resolve: {
      body: (form) => ({ ...answerIn(form), other_answer: new FormData(form).get("choice") === "" }),
      said: () => "Answered. Commit the ledger to share it.",
    },
    supersede: { body: answerIn, said: () => "Superseded. Commit the ledger to share it." },
    promote: {
      body: (form) => ({ mission: form.elements.mission.value, new: form.elements.new?.checked ?? false }),
      said: (reply) => reply.notes.join(" ") || `Promoted into ${reply.mission_slug}. Commit the ledger to share it.`,
    },
    dismiss: { body: () => ({}), said: (reply) => `Dismissed. To take it after all: decided promote ${reply.items[0]?.id}` },
    capture: {
      body: () => ({}),
      said: (reply) =>
        [`New answers: ${reply.answers}.`, ...reply.skipped.map((skip) => `Skipped one: ${skip.reason}.`)].join(" "),
    },
  };

  let movedAt = -Infinity;
  async function send(form) {
    // The next card has just slid under the pointer, and the second half of a double click is not for it.
    if (form.dataset.does === "dismiss" && performance.now() - movedAt < SETTLING_MS) return;
    const action = ACTIONS[form.dataset.does];
    const button = form.querySelector("button");
    const place = all(".stop").indexOf(form.closest("li")?.querySelector(".stop"));
    button.disabled = true;
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(form.action, { method: "POST", headers, body: JSON.stringify(action.body(form)) });
      const reply = await response.json();
      if (!response.ok) return complain(form, reply.error);
      form.reset();
      form.closest("details")?.removeAttribute("open");
      toast(action.said(reply));
      await refresh();
      if (form.dataset.does === "dismiss") movedAt = performance.now();
      all(".stop")[place]?.focus({ preventScroll: true });
    } catch {
      complain(form, "The server did not answer. Saving again is safe.");
    } finally {
      button.disabled = false;
    }
  }

  function complain(form, ...message) {
    const place = form.querySelector("[role=alert]");
    if (!place) return toast(message.join(""));
    place.replaceChildren(...message);
    place.hidden = false;
  }

  let fading;
  function toast(message) {
    byId("toast").textContent = message;
    clearTimeout(fading);
    fading = setTimeout(() => (byId("toast").textContent = ""), 3000 + 40 * message.length);
  }

  let typing;
  document.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    if (target.dataset.suggest) typing = setTimeout(() => suggest(target), TYPING_MS);
    else if (target.form?.id === "filters") typing = setTimeout(() => filter(target.form), TYPING_MS);
  });
  document.addEventListener("change", ({ target }) => {
    if (target.name === "choice") target.form.elements.final_answer.required = target.value === "";
    if (target.dataset.suggest && target.form.id === "filters") filter(target.form);
  });
  document.addEventListener("focusin", ({ target }) => target.dataset.suggest && suggest(target));
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.dataset.does) send(event.target);
    else filter(event.target);
  });
  document.addEventListener("click", (event) => {
    if (event.target.id !== "more" || event.target.search.includes("cursor=")) return;
    event.preventDefault();
    go(event.target.href);
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
})();
