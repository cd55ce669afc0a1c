// Plots made of links: each bar leads to its items. A row is { label, value, href }.

import { h } from "../core/dom.js";
import { number } from "../core/words.js";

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
