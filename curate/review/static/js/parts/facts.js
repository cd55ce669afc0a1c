// What is known of an item, as a list: its id, groups and parts.

import { h } from "../core/dom.js";
import { href } from "../core/route.js";
import { capital, term } from "../core/words.js";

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
