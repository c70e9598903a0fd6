// Keeping the page current: it is fetched again, and each region that differs is brought up to date.

import { all, byId, loadPage } from "./dom.js";
import { isInUse, restoreDrafts } from "./drafts.js";
import { morph } from "./morph.js";

const POLL_MS = 2000;
const served = new Map();
let shownQuery;

// A form in use is left alone. If its decision has changed, its card stays too, and the form gets "outdated".
function show(fresh) {
  const region = byId(fresh.id);
  if (!region || served.get(fresh.id) === fresh.outerHTML) return;
  served.set(fresh.id, fresh.outerHTML);
  const freshById = (id) => fresh.ownerDocument.getElementById(id);
  const isSameList = shownQuery === location.search;
  const inUse = all("details.act", region).filter(isInUse);
  const outdated = inUse.filter((act) => isSameList && act.dataset.api && !freshById(act.id));
  const held = outdated.map((act) => act.closest(".card") ?? act);
  for (const twin of held.map((card) => freshById(card.id))) twin?.remove();
  for (const act of all("details.act", fresh)) {
    if (outdated.some((old) => old.dataset.draft === act.dataset.draft)) act.remove();
  }
  // An arrival may have pushed the card that has the focus on to the next page.
  const focused = document.activeElement.closest(".day .card");
  if (isSameList && region.contains(focused) && freshById("more") && !freshById(focused.id)) held.push(focused);
  morph(region, fresh, [...inUse.filter((act) => freshById(act.id)), ...held, ...all(".note", region)]);
  restoreDrafts();
  for (const act of outdated) act.dispatchEvent(new Event("outdated", { bubbles: true }));
  document.dispatchEvent(new Event("refreshed"));
}

// Each source polls by itself, and a slow one less often, so that none keeps the server busy.
function poller(address, regions) {
  let timer, latest, running;
  const poll = () => (running = load());
  async function load() {
    clearTimeout(timer);
    const started = performance.now();
    const mine = (latest = Symbol());
    const page = await loadPage(address()).catch((status) => status);
    if (mine !== latest) return running; // Whoever waits for this poll needs the later one.
    byId("offline").hidden = page instanceof Document;
    if (page instanceof Document) all(regions, page).forEach(show);
    else byId("offline").textContent = whyOffline(page);
    if (regions === "[data-live]" && page instanceof Document) shownQuery = location.search;
    const pause = Math.min(Math.max(POLL_MS, 10 * (performance.now() - started)), 60_000);
    timer = setTimeout(() => document.hidden || poll(), pause);
  }
  return poll;
}

function whyOffline(status) {
  return status
    ? "The server refused this page. Open the link that `decided serve` printed."
    : "The server is not answering, so this may be out of date. Is `decided serve` still running?";
}

function partAddress(path) {
  const query = new URLSearchParams(location.search);
  query.delete("limit");
  query.delete("cursor");
  return `${path}?${query}`;
}

const pollPage = poller(() => location.href, "[data-live]");
let pollParts;

// Done when the page itself is current. Its parts follow.
export function refresh() {
  served.clear();
  pollParts ??= all("[data-part]").map((part) => poller(() => partAddress(part.dataset.part), "[data-part]"));
  for (const poll of pollParts) poll();
  return pollPage();
}

export function startPolling() {
  shownQuery = location.search;
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
}
