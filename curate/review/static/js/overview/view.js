// The overview: what the store holds, as counts and plots that lead to the items, and its history.

import { get } from "../core/api.js";
import { fill, h, prose } from "../core/dom.js";
import { go, href } from "../core/route.js";
import { settled } from "../core/saving.js";
import { capital, count, kindName, number, term } from "../core/words.js";
import { emptyState } from "../parts/controls.js";
import { named } from "../parts/values.js";
import { historyPanel } from "./history.js";
import { bars, columns, shares } from "./plots.js";
import { runList } from "./runs.js";

const NAMED_BARS = 6;
const ALL_NAMED = 10;
const PLURALS = { country: "Countries", label: "Labels" };

export function openOverview(root) {
  const board = h(".board");
  fill(root, board);
  settled()
    .then(() => {
      root.append(historyPanel(() => root.isConnected && go("overview")));
      return Promise.all([get("overview"), get("waiting")]);
    })
    .then(([store, waiting]) => fill(board, panels(store, waiting)))
    .catch((error) => fill(board, emptyState("Nothing can be shown", error.message)));
  return { bindings: [{ keys: [], shown: ["Tab", "Enter"], does: "Go to a bar, and open its items" }] };
}

function panels(store, waiting) {
  if (!store.items && !store.excluded) {
    return emptyState(
      "The store has no items yet",
      "`curate import truth.csv` brings in a truth file, and `curate import scans/` a folder of images.",
    );
  }
  const findings = Object.entries(waiting.kinds).map(([kind, value]) => ({
    label: kindName(kind),
    value,
    href: href("queue", { kind }),
  }));
  if (waiting.pairs)
    findings.push({ label: "Duplicate", value: waiting.pairs, href: href("pairs", { deck: "pairs" }) });
  findings.sort((a, b) => b.value - a.value);
  const distinct = { ...store.classes, ...store.groups };
  return [
    figures(
      store,
      findings.reduce((sum, { value }) => sum + value, 0),
    ),
    h(
      ".panels",
      Object.entries(store.tallies).map(([field, tally]) => tallyPanel(field, tally, distinct[field])),
      panel(
        "Open findings",
        "",
        findings.length ? bars(findings) : advice("None. `curate audit` looks for wrong and missing labels."),
      ),
      panel(
        "Splits",
        "",
        store.parts.length
          ? store.parts.map(splitPlot)
          : advice("None yet. `curate split make NAME` keeps each writer on one side."),
      ),
    ),
    panel(
      "Runs",
      "",
      store.runs.length
        ? runList(store.runs)
        : advice("None yet. `curate eval RUN --model NAME` scores a model, and its failures show here by cause."),
    ),
  ];
}

function figures(store, findings) {
  const figure = (value, label, to) =>
    h(to ? "a.figure" : ".figure", { href: to }, h("b", number(value)), h("span", label));
  const all = store.items + store.excluded;
  const lacking = Object.entries(store.fields).map(([field, have]) =>
    figure(all - have, `with no ${field}`, href("grid", { field, where: term(field, "") })),
  );
  return h(
    ".figures",
    figure(store.items, "items", href("grid")),
    lacking,
    figure(findings, "open findings", href("queue")),
    figure(store.excluded, "excluded", href("grid", { where: "state=excluded" })),
    figure(store.views, "augmented views"),
  );
}

function tallyPanel(field, tally, distinct) {
  const rows = tally.map(([name, value]) => ({
    label: named(field, name),
    value,
    href: href("grid", { where: term(field, name) }),
  }));
  const title = PLURALS[field] ?? `${capital(field)}s`;
  if (rows.length <= ALL_NAMED) return panel(title, number(distinct), bars(rows));
  const rest = h(
    "details",
    h(
      "summary.dim",
      distinct > rows.length ? `The next ${rows.length - NAMED_BARS}` : `The other ${rows.length - NAMED_BARS}`,
    ),
  );
  rest.addEventListener("toggle", () => rest.append(bars(rows.slice(NAMED_BARS), rows[0].value)), { once: true });
  return panel(title, number(distinct), columns(rows), bars(rows.slice(0, NAMED_BARS)), rest);
}

function splitPlot({ name, sizes }) {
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
