// Getting in. The pass is kept in the storage of this address, which a server on another port cannot read.

import { ask, byId, element, loadPage, memory } from "./dom.js";

const MS_TO_FIND_THE_LINK = 300_000;
const PLACES_KEPT = 50;

// Calls `start` once the real page is there.
export async function enter(start) {
  if (byId("pass")) keepPass();
  if (!byId("entrance")) return start();
  if (!byId("asking").hidden) return askForToken();
  const page = await loadPage(location.href).catch((status) => status);
  if (page === 401) return askForToken();
  if (!(page instanceof Document)) return showFailure();
  document.title = page.title;
  document.body.replaceWith(page.body);
  start();
  restorePlace();
  document.dispatchEvent(new Event("entered"));
}

function addressWithoutToken() {
  const address = new URL(location);
  address.searchParams.delete("token");
  return address.href;
}

// The printed link leads on to the page that last asked for it.
function keepPass() {
  memory.set("pass", byId("pass").content);
  byId("pass").remove();
  history.replaceState(null, "", addressWithoutToken());
  const wanted = memory.get("wanted");
  memory.set("wanted", null);
  const isStart = location.href === `${location.origin}/`;
  if (isStart && wanted?.until > Date.now() && wanted.address !== location.href) location.replace(wanted.address);
}

function askForToken() {
  memory.set("wanted", { address: addressWithoutToken(), until: Date.now() + MS_TO_FIND_THE_LINK });
  byId("asking").hidden = false;
  byId("token").focus();
}

async function showFailure() {
  const response = await ask(location.href).catch(() => null);
  const said = response ? await response.text() : "The server is not answering. Is `decided serve` still running?";
  document.body.replaceChildren(element("main", { className: "entrance", role: "alert" }, said));
}

// The browser tried this while the page was still empty.
function restorePlace() {
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const [, top] = memory.get("places")?.findLast(([address]) => address === location.href) ?? [];
  if (isReturn && top !== undefined) scrollTo(0, top);
  else byId(location.hash.slice(1))?.scrollIntoView();
}

addEventListener("pagehide", () => {
  if (byId("main")) memory.set("places", [...(memory.get("places") ?? []), [location.href, scrollY]].slice(-PLACES_KEPT));
});
