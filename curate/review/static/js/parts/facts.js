// What is known of an item, as lists: its groups and parts, and its history.

import { h } from "../core/dom.js";
import { href } from "../core/route.js";
import { ago, capital, term } from "../core/words.js";
import { named } from "./values.js";

/** `rows` are [name, what to show]. */
export const factList = (rows) =>
  h(
    "dl.facts",
    rows.filter(Boolean).map(([name, shown]) => [h("dt", name), h("dd", shown)]),
  );

export const itemLink = (id, place) => h("a", { href: href("item", { id, ...place }) }, id);

const gridLink = (name, value, text) => h("a", { href: href("grid", { where: term(name, value) }) }, text);

export const groupRows = (item) =>
  Object.entries(item.groups).map(([kind, name]) => [capital(kind), gridLink(kind, name, name)]);

export const partRows = (item) =>
  Object.entries(item.parts ?? {}).map(([split, part]) => [
    "Part",
    [gridLink("part", `${split}:${part}`, part), h("span.dim", ` in ${split}`)],
  ]);

export const byline = (change) =>
  h("span.dim", { title: new Date(change.at).toLocaleString() }, `${change.who} · ${ago(change.at)}`);

export function historyList(history) {
  const entry = (change) =>
    h(
      change.undone ? "li.undone" : "li",
      h("p.why", { title: change.why }, capital(change.why)),
      change.values.map(cell),
      change.more > 0 && h("p.dim", `and ${change.more} more`),
      byline(change),
    );
  return h("ol.timeline", history.map(entry));
}

function cell({ field, region, old, new: now }) {
  if (field === "state") return h("p.cell", now || "restored");
  const before = old && old !== now && [h("s", { dir: "auto" }, named(field, old)), " → "];
  return h(
    "p.cell",
    h("span.dim", `${region || field} `),
    before,
    h("bdi", named(field, now) || "none"),
    old === now && now && " ✓",
  );
}
