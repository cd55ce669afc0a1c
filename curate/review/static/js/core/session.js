// What the page knows throughout: the store, the reviewer, and what this tab keeps across a reload.

/** Filled in at the start. */
export const project = {};

/** Read once, so that a new name in another tab does not sign this one's decisions. */
export const reviewer = { name: localStorage.getItem("reviewer") };

export function recall(name, fallback) {
  return JSON.parse(sessionStorage.getItem(`${project.identity} ${name}`)) ?? fallback;
}

export function keep(name, value) {
  sessionStorage.setItem(`${project.identity} ${name}`, JSON.stringify(value));
}
