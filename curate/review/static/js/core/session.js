// What the page knows throughout: the store, the reviewer, and what this tab keeps across a reload.

/** Filled in at the start. */
export const project = {};

export const reviewer = {
  get name() {
    return localStorage.getItem("reviewer");
  },
  set name(name) {
    localStorage.setItem("reviewer", name);
  },
};

export function recall(name, fallback) {
  return JSON.parse(sessionStorage.getItem(`${project.identity} ${name}`)) ?? fallback;
}

export function keep(name, value) {
  sessionStorage.setItem(`${project.identity} ${name}`, JSON.stringify(value));
}
