// Runs, scored against today's truth. Each failure category leads to its items.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/route.js";
import { count } from "../core/words.js";
import { bars, meter } from "./plots.js";

const OPEN_AT_FIRST = 2;

/** Scoring is slow on a large run, so the older ones wait until they are opened. */
export function runList(names) {
  return names.toReversed().map((name, index) => {
    const [note, body] = [h("span.dim"), h(".run-body", h("p.dim", "Scoring against today's truth…"))];
    const element = h("details.run", { open: index < OPEN_AT_FIRST }, h("summary", h("b", name), note), body);
    const score = () =>
      get("run", { name }).then(
        (run) => show(name, run, note, body),
        (error) => fill(body, h("p.dim", error.message)),
      );
    element.addEventListener("toggle", score, { once: true });
    return element;
  });
}

function show(name, { source, split, part, items, rates, failures }, note, body) {
  note.textContent = [source, split && `${part} of ${split}`, count(items, "item")].filter(Boolean).join(" · ");
  const several = new Set(failures.map(({ field }) => field)).size > 1;
  const row = ({ category, title, field, items: value }) => ({
    label: several ? `${title} (${field})` : title,
    value,
    href: href("grid", { run: name, failure: category, field }),
  });
  fill(
    body,
    h(
      ".rates",
      rates.map(({ title, shown, rate }) => h("p", h("b", shown), h("span.dim", title), meter(rate ?? 0))),
    ),
    failures.length
      ? h("div", h("h3", "Items that failed, by cause"), bars(failures.map(row)))
      : h("p.dim", "No item failed."),
  );
}
