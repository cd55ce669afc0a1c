// What the page knows throughout: the store, the reviewer, and what the browser keeps across a reload.

/** Filled in at the start. `version` follows this tab's own saves. */
export const project = {};

/** Read once, so that a new name in another tab does not sign this one's decisions. */
export const reviewer = { name: localStorage.getItem("reviewer") };

export const storageKey = (name) => `${project.key} ${name}`;

export function recall(name, fallback, storage = sessionStorage) {
  return JSON.parse(storage.getItem(storageKey(name))) ?? fallback;
}

export function keep(name, value, storage = sessionStorage) {
  try {
    storage.setItem(storageKey(name), JSON.stringify(value));
  } catch {
    // The browser's storage is full. An outdated value would be worse than none.
    storage.removeItem(storageKey(name));
  }
}
