// The place is in the address, as `#view?name=value`, so that reloading, going back and bookmarks all work.

import { keep, recall } from "./session.js";

export function href(view, place = {}) {
  const query = new URLSearchParams(Object.entries(place).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

export function here() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, place: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export const go = (view, place) => follow(href(view, place));

let open = null;

/** `opener()` shows the place that the address names, and resolves once it has. */
export function onMove(opener) {
  open = opener;
  addEventListener("hashchange", opener);
}

/** At once, which setting the hash is not: the very next key belongs to the new place. */
export function follow(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  return open();
}

let waiting = null;
let known = location.hash;

/** Note a move within a view. Browsers limit how often the address may change, so a burst is noted at its end. */
export function mark(view, place) {
  for (const storage of [sessionStorage, localStorage]) keep(`place ${view}`, href(view, place), storage);
  keep("view", view, localStorage);
  const write = () => {
    // Another address is a move that the page has yet to hear of, and must not be overwritten.
    if (location.hash !== known || here().view !== view) return;
    history.replaceState(null, "", lastPlace(view));
    known = location.hash;
  };
  if (waiting === null) write();
  clearTimeout(waiting);
  waiting = setTimeout(() => {
    waiting = null;
    write();
  }, 60);
}

/** Drop what the last view had yet to note, and go on from the address as it is. */
export function arrive() {
  known = location.hash;
  clearTimeout(waiting);
  waiting = null;
}

/** This tab's last place in a view, else any tab's. That is how a new tab goes on where the last one stopped. */
export const lastPlace = (view = recall("view", "queue", localStorage)) =>
  recall(`place ${view}`) ?? recall(`place ${view}`, href(view), localStorage);
