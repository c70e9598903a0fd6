// Making a region of the page like a fresh copy of it, in place, so that the focus and a selection stay.

import { all } from "./dom.js";

const keyOf = (node) => (node.tagName ? node.id || `${node.tagName}.${node.classList[0]}` : node.nodeName);

// Each of `kept` stays just as it is and where it is, even if the fresh copy lacks it.
export function morph(region, fresh, kept) {
  const standIns = new Map(kept.map((node) => [counterpart(node, region, fresh), node]));
  withoutMovingTheView(region, () => {
    update(region, fresh, standIns, new Set(kept));
    for (const [standIn, node] of standIns) if (document.contains(standIn)) standIn.replaceWith(node);
  });
}

// The node's twin in the fresh copy. If there is none, an empty one is put after its nearest neighbour.
function counterpart(node, region, fresh) {
  if (node === region) return fresh;
  const parent = counterpart(node.parentElement, region, fresh);
  const twinOf = (old) => [...parent.children].find((child) => keyOf(child) === keyOf(old));
  if (twinOf(node)) return twinOf(node);
  const twin = node.cloneNode(false);
  let neighbour = node.previousElementSibling;
  while (neighbour && !twinOf(neighbour)) neighbour = neighbour.previousElementSibling;
  if (neighbour) twinOf(neighbour).after(twin);
  else parent.prepend(twin);
  return twin;
}

function update(old, fresh, standIns, kept) {
  if (!old.tagName) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("details.passage, details.fold")) fresh.toggleAttribute("open", old.open); // It may be being read.
  fresh.toggleAttribute("data-unshared", "unshared" in old.dataset); // `sharing.js` owns this mark.
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const spare = Map.groupBy([...old.childNodes].filter((child) => !kept.has(child)), keyOf);
  const children = [...fresh.childNodes].map((theirs) => {
    if (standIns.has(theirs)) return standIns.get(theirs);
    const mine = spare.get(keyOf(theirs))?.shift();
    if (mine) update(mine, theirs, standIns, kept);
    return mine ?? theirs;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  // Moving an element takes the focus from it, so the text between elements is what moves.
  let next = old.firstChild;
  for (const child of children) {
    while (child.tagName && child.parentNode === old && next && !next.tagName) next = next.nextSibling;
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

// What has the focus stays where it is on the screen, or else what is being read.
// At the very top, with nothing in hand, an arrival is simply shown.
function withoutMovingTheView(region, change) {
  const focused = document.activeElement;
  const place = (node) => node.getBoundingClientRect();
  const isInView = (node) => place(node).bottom > 60 && place(node).top < innerHeight;
  const read = scrollY > 0 ? all(".card, .note, .story > *").filter(isInView) : [];
  const inHand = [focused, ...all("details.act[open]")].filter((node) => region.contains(node) && isInView(node));
  const tops = new Map([...inHand, ...read].map((node) => [node, place(node).top]));
  change();
  const anchor = [...tops.keys()].find((node) => node.isConnected);
  if (anchor) scrollBy(0, place(anchor).top - tops.get(anchor));
  if (focused !== document.activeElement) {
    (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  }
}
