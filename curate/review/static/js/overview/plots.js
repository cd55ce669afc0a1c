// Plots made of links: each bar leads to its items. A row is { label, value, href }.

import { h } from "../core/dom.js";
import { capital, number, term } from "../core/words.js";
import { named } from "../parts/values.js";

const NAMED_BARS = 6;

/** Rows for a field's `[value, count]` pairs. `link(where)` gives the address of a filter's list. */
export const rowsOf = (field, counts, link) =>
  counts.map(([name, value]) => ({
    label: name === null ? `No ${field}` : named(field, name),
    value,
    href: link(term(field, name ?? "")),
  }));

/** A bar a row, with its label and value. */
export function bars(rows, most = Math.max(...rows.map(({ value }) => value))) {
  const bar = ({ label, value, href }) =>
    h(
      "a.bar",
      { href, title: label },
      h("bdi", label),
      h("span.track", h("i", { style: { width: `${(100 * value) / most}%` } })),
      h("b", number(value)),
    );
  return h(".bars", rows.map(bar));
}

/** The first few bars, and the rest on request. */
export function longBars(rows) {
  if (rows.length <= NAMED_BARS + 1) return bars(rows);
  const rest = h("details", h("summary.dim", `${rows.length - NAMED_BARS} more`));
  rest.addEventListener("toggle", () => rest.append(bars(rows.slice(NAMED_BARS), rows[0].value)), { once: true });
  return [bars(rows.slice(0, NAMED_BARS)), rest];
}

/** The same things counted by country, by writer and so on. `by` has each field's counts. */
export function breakdown(things, by, link) {
  const plot = ([field, counts]) =>
    h("div", h("h3", capital(`${things && `${things}, `}by ${field}`)), longBars(rowsOf(field, counts, link)));
  return h(".breakdown", Object.entries(by).map(plot));
}

/** A thin column a row, to show the shape of a long tail. The keyboard reaches the same items through `bars`. */
export function columns(rows) {
  const most = Math.max(...rows.map(({ value }) => value));
  const column = ({ label, value, href }) =>
    h(
      "a",
      { href, tabindex: -1, title: `${label}: ${number(value)}` },
      h("i", { style: { height: `${(100 * value) / most}%` } }),
    );
  return h(rows.length > 100 ? ".columns.dense" : ".columns", { "aria-hidden": "true" }, rows.map(column));
}

/** Shares of a whole, side by side, over their legend. */
export function shares(rows) {
  const total = rows.reduce((sum, { value }) => sum + value, 0);
  const tone = (index) => `tone-${index % 6}`;
  const part = ({ value, href, label }, index) =>
    h(`a.${tone(index)}`, { href, tabindex: -1, title: label, style: { flex: `${value} 1 0` } });
  const legend = ({ label, value, href }, index) =>
    h(
      "a",
      { href },
      h(`i.${tone(index)}`),
      h("bdi", label),
      h("span.dim", `${number(value)} · ${Math.round((100 * value) / total)}%`),
    );
  return h("div", h(".shares", { "aria-hidden": "true" }, rows.map(part)), h(".legend", rows.map(legend)));
}

export const meter = (share) => h("span.track.whole", h("i", { style: { width: `${100 * Math.min(share, 1)}%` } }));
