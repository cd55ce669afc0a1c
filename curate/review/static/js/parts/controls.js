// The filter box, menus, and what a view shows when it has nothing else to.

import { get, pause } from "../core/api.js";
import { fill, h, prose, svg } from "../core/dom.js";
import { follow, go } from "../core/route.js";
import { keycap } from "../input/commands.js";
import { focusView } from "../input/focus.js";

const RETRY_MILLISECONDS = 1000;

/** An id or a file name opens its item. Anything else is a filter, for `apply`. */
export function filterBox(where, apply, placeholder = "Filter, as in writer=7, or an id") {
  const input = h("input", { type: "text", value: where, placeholder, spellcheck: "false", "aria-label": "Filter" });
  const lookUp = (text) => (text ? get("filter", { text }).catch(() => ({})) : Promise.resolve({}));
  const onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const { id, region } = await lookUp(text);
    if (input.isConnected) id ? go("item", { id, region }) : apply(text);
  };
  const advice = h("p.filter-advice", { role: "status" });
  lookUp(where).then((answer) => fill(advice, answer.advice?.join(" ")));
  const funnel = svg(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: "M2 4h12M4.5 8h7M7 12h2" }),
  );
  return h("form.filter", { onsubmit }, funnel, input, keycap("Ctrl+k"), advice);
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

/** A view that could not be loaded. If the server was out of reach, it opens again once that is back. */
export function failedState(title, error, signal, ...actions) {
  const retry = async () => {
    await pause(RETRY_MILLISECONDS);
    if (!signal.aborted) get("store").then(() => signal.aborted || follow(location.hash), retry);
  };
  if (error.passing) retry();
  return emptyState(title, error.message, actions);
}

export const section = (title, ...children) => h("section.block", h("h2", title), children);
