// The overview: what the store holds, as counts and plots that lead to the items, and its history.

import { get } from "../core/api.js";
import { fill, h, prose } from "../core/dom.js";
import { href } from "../core/route.js";
import { capital, count, kindName, number, plural, term } from "../core/words.js";
import { emptyState, failedState } from "../parts/controls.js";
import { settled } from "../saving/outbox.js";
import { historyPanel } from "./history.js";
import { bars, breakdown, columns, longBars, rowsOf, shares } from "./plots.js";
import { runList } from "./runs.js";

const ALL_NAMED = 10;

export function openOverview(root, place, signal) {
  // The board takes the focus, so that the keys scroll it.
  const board = h(".board", { tabindex: -1, "data-armed": true });
  fill(root, board);
  const ready = settled()
    .then(() => get("overview"))
    .then((store) => {
      fill(board, panels(store));
      root.append(historyPanel(signal));
    })
    .catch((error) => fill(board, failedState("Nothing can be shown", error, signal)));
  return { ready, commands: [{ keys: [], shown: ["Tab", "Enter"], does: "Go to a bar, and open its items" }] };
}

function panels(store) {
  if (!store.items && !store.excluded) {
    return emptyState(
      "The store has no items yet",
      "`curate import truth.csv` brings in a truth file, and `curate import scans/` a folder of images.",
    );
  }
  const splits = store.parts.length
    ? store.parts.map(splitPlot)
    : advice("None yet. `curate split make NAME` keeps each writer on one side.");
  const runs = store.runs.length
    ? runList(store.runs)
    : advice("None yet. `curate eval RUN --model NAME` scores a model, and its failures show here by cause.");
  return [
    figures(store),
    h(".panels", store.values.map(valuesPanel), panel("Splits", "", splits)),
    findingsPanel(store.waiting),
    panel("Runs", "", runs),
  ];
}

function figures({ items, excluded, views, lacking, waiting }) {
  const figure = (value, label, to) =>
    h(to ? "a.figure" : ".figure", { href: to }, h("b", number(value)), h("span", label));
  return h(
    ".figures",
    figure(items, "items", href("grid")),
    Object.entries(lacking).map(([field, value]) =>
      figure(value, `with no ${field}`, href("grid", { field, where: term(field, "") })),
    ),
    figure(waiting.findings, "open findings", href("queue")),
    waiting.pairs > 0 && figure(waiting.pairs, "open pairs", href("pairs", { queue: "pairs" })),
    waiting.chains > 0 && figure(waiting.chains, "open chains", href("pairs", { queue: "chains" })),
    figure(excluded, "excluded", href("grid", { where: "state=excluded" })),
    figure(views, "augmented views"),
  );
}

function valuesPanel({ field, distinct, counts }) {
  const rows = rowsOf(field, counts, (where) => href("grid", { where }));
  const plots = rows.length <= ALL_NAMED ? bars(rows) : [columns(rows), longBars(rows)];
  return panel(capital(plural(field)), number(distinct), plots);
}

function findingsPanel({ findings, kinds, listed }) {
  if (!findings) return panel("Open findings", "", advice("None. `curate audit` looks for wrong and missing labels."));
  const rows = listed.map((kind) => ({ label: kindName(kind), value: kinds[kind], href: href("queue", { kind }) }));
  const body = h(".breakdown", h("div", h("h3", "By kind"), bars(rows.sort((a, b) => b.value - a.value))));
  get("findings").then(
    ({ by }) => body.append(...breakdown("", by, (where) => href("queue", { where })).children),
    (error) => body.append(advice(error.message)),
  );
  return panel("Open findings", number(findings), body);
}

function splitPlot([name, sizes]) {
  const rows = sizes.map(([part, value]) => ({
    label: part,
    value,
    href: href("grid", { where: term("part", `${name}:${part}`) }),
  }));
  const placed = sizes.reduce((sum, [, size]) => sum + size, 0);
  return h(".split", h("h3", h("b", name), ` · ${count(placed, "item")}`), shares(rows));
}

const panel = (title, note, ...children) => h("section.panel", h("h2", title, h("span.dim", note)), children);

const advice = (text) => h("p.dim", prose(text));
