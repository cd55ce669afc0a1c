// Runs, the latest first, scored against today's truth. Their failures lead to the items, by cause or by group.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { href } from "../core/route.js";
import { count, dated } from "../core/words.js";
import { bars, breakdown, meter } from "./plots.js";

const OPEN_AT_FIRST = 2;

/** Scoring is slow on a large run, so the older ones wait until they are opened. */
export function runList(runs) {
  return runs.map(({ name, at }, index) => {
    const [note, body] = [h("span.dim", dated(at)), h(".run-body", h("p.dim", "Scoring against today's truth…"))];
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

function show(name, { source, split, part, items, rates, failures, by }, note, body) {
  note.append(
    ["", source, split && `${part} of ${split}`, count(items, "item")].filter((own) => own !== null).join(" · "),
  );
  const several = new Set(failures.map(({ field }) => field)).size > 1;
  const row = ({ category, title, field, items: value, words }) => ({
    label: title + (words ? `: ${count(words, "word")}` : several ? ` (${field})` : ""),
    value,
    href: href("grid", { run: name, failure: category, of: field, field }),
  });
  const shown = rates.map(({ title, shown: figure, rate }) =>
    h("p", h("b", figure), h("span.dim", title), meter(rate ?? 0)),
  );
  const grouped = (where) => href("grid", { run: name, field: failures[0].field, where });
  fill(
    body,
    h(".rates", shown),
    failures.length
      ? [
          h("div", h("h3", "Items with a failure, by cause"), bars(failures.map(row))),
          breakdown("Items with a failure", by, grouped),
        ]
      : h("p.dim", "No item failed."),
  );
}
