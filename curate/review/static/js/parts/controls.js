// The filter box, menus, and what a view shows when it has nothing else to.

import { focusView, h, prose, svg } from "../core/dom.js";
import { keycap } from "../core/keys.js";

export function filterBox(where, apply, placeholder = "Filter, as in writer=7") {
  const input = h("input", { type: "text", value: where, placeholder, spellcheck: "false", "aria-label": "Filter" });
  const onsubmit = (event) => {
    event.preventDefault();
    apply(input.value.trim());
  };
  const funnel = svg(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: "M2 4h12M4.5 8h7M7 12h2" }),
  );
  return h("form.filter", { onsubmit }, funnel, input, keycap("/"));
}

/** `choices` are [value, text]. */
export function menu(label, choices, chosen, choose) {
  const onchange = (event) => {
    focusView();
    choose(event.target.value);
  };
  const options = choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("label.menu", h("span", label), h("select", { onchange }, options));
}

export const emptyState = (title, advice, ...actions) =>
  h(".empty", h("h1", title), h("p", prose(advice)), h(".choices", actions));

export const section = (title, ...children) => h("section.block", h("h2", title), children);
