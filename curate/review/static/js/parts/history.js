// An item's history: each difference in a value, and what happened to each box.

import { h } from "../core/dom.js";
import { ago, capital } from "../core/words.js";
import { changeOf, valueOf } from "./values.js";

const CHANGES_AT_FIRST = 8;
const EVENTS_AT_FIRST = 4;

export const byline = (change) =>
  h("span.dim", { title: new Date(change.at).toLocaleString() }, `${change.who} · ${ago(change.at)}`);

export function historyList(history) {
  const entry = (change) =>
    h(
      change.undone ? "li.undone" : "li",
      h("p.why", { title: change.why }, capital(change.why)),
      eventList(change.events),
      byline(change),
    );
  return h("ol.timeline", withMore(history, CHANGES_AT_FIRST, entry, "older"));
}

export const eventList = (events) => withMore(events, EVENTS_AT_FIRST, eventRow, "more");

function eventRow({ says, name, field, old, new: now }) {
  if (says) return h("p.cell", says);
  const shown = old === now ? [valueOf(field, now), " ✓"] : changeOf(field, old, now);
  return h("p.cell", h("span.dim", `${name || field} `), shown);
}

/** The first few, and a button for the rest. */
function withMore(things, first, show, word) {
  const rest = things.slice(first);
  const onclick = () => button.replaceWith(...rest.map(show));
  const button = h("button.quiet.more", { onclick }, `Show ${rest.length} ${word}`);
  return [things.slice(0, first).map(show), rest.length > 0 && button];
}
