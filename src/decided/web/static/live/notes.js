// Saying what happened. A note stands in the page where it happened, covers nothing, and lasts until it is closed.

import { all, ask, element } from "./dom.js";

let count = 0;

export function note(after, ...content) {
  const close = element("button", { className: "quiet", type: "button", ariaLabel: "Close this note" }, "×");
  const body = element("div", { role: "status", className: "grow" }, ...content);
  const properties = { className: "note notice good", id: `note-${(count += 1)}`, tabIndex: -1 };
  const made = element(after.tagName === "LI" ? "li" : "div", properties, body, close);
  close.addEventListener("click", () => {
    focusNear(made);
    made.remove();
  });
  after.after(made);
  for (const other of all(".note")) if (other !== made && other.firstChild.isEqualNode(body)) other.remove();
  return made;
}

// For a failure that must outlast its form.
export function failureNote(after, ...content) {
  const made = note(after, ...content);
  made.classList.replace("good", "bad");
  made.firstChild.role = "alert";
  return made;
}

// The keyboard goes on with the next card, or else stays with the note.
export function focusNear(made) {
  const follows = (stop) => made.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING;
  (all(".card .stop").find(follows) ?? made).focus({ preventScroll: true });
}

export const link = (href, text) => element("a", { href }, text);

export function button(text, action) {
  const made = element("button", { className: "button", type: "button" }, text);
  made.addEventListener("click", action);
  return made;
}

export function complain(form, ...message) {
  const place = form.querySelector("[role=alert]");
  place.replaceChildren(...message);
  place.hidden = false;
}

// An error names a field as the API does. People know it by its label.
export function inTheFormsWords(form, reply) {
  const [name, ...rest] = reply.error.split(" ");
  const field = name === reply.details?.field && form.querySelector(`[name="${CSS.escape(name)}"]`);
  const label = field && (field.ariaLabel ?? field.labels[0]?.firstChild.textContent);
  return label ? [`"${label.trim()}"`, ...rest].join(" ") : reply.error;
}

// The reply, with its `httpStatus`. If none came, that is 0.
export async function post(url, body = {}) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await ask(url, { method: "POST", headers, body: JSON.stringify(body) });
    return { ...(await response.json()), httpStatus: response.status };
  } catch {
    return { error: "The server did not answer. Your text is kept, and trying again is safe.", httpStatus: 0 };
  }
}
