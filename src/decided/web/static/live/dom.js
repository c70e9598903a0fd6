// Small helpers. All markup that shows stored text comes from the server; these scripts only ever set text.

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each request shows the pass, which `entering.js` has kept.
const passHeader = () => (memory.get("pass") ? { Authorization: `Bearer ${memory.get("pass")}` } : {});

export function ask(url, options = {}) {
  return fetch(url, { ...options, headers: { ...options.headers, ...passHeader() } });
}

// Unlike fetch, this parses a page without a string passing through the script, as the policy demands.
// It rejects with the status, which is 0 if the server did not answer.
export function loadPage(url) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    for (const header of Object.entries(passHeader())) request.setRequestHeader(...header);
    request.responseType = "document";
    request.onload = () => (request.response ? resolve(request.response) : reject(request.status));
    request.onerror = () => reject(0);
    request.send();
  });
}

// What this browser remembers. If storage is turned off or full, it lasts as long as the page.
const inThisPage = new Map();
export const memory = {
  get(key) {
    try {
      return JSON.parse(inThisPage.get(key) ?? localStorage.getItem(key));
    } catch {
      return null;
    }
  },
  set(key, value) {
    inThisPage.delete(key);
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      inThisPage.set(key, JSON.stringify(value));
    }
  },
};
