// Keys. A view lists its own as `{ keys, does, run }`, which serves the keyboard, its buttons and the help alike.

import { focusView, h } from "./dom.js";

const MAC = /Mac|iPad/.test(navigator.platform);
const CAPS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Backspace: "⌫",
  Delete: MAC ? "fn ⌫" : "Del",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
  Ctrl: MAC ? "⌘" : "Ctrl",
};

export const UNDO = ["Backspace", "Ctrl+z"];
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const arrows = (prefix = "") => Object.keys(ARROWS).map((key) => prefix + key);

/** Whether the key writes a character, or begins one, as an accent or an input method does. */
export function isTyping(event) {
  const command = event.metaKey || (event.ctrlKey && !event.altKey);
  return !command && event.key !== " " && ([...event.key].length === 1 || ["Dead", "Process"].includes(event.key));
}

/** Letters are small, whatever Caps Lock says. */
export function comboOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (isTyping(event)) return key;
  const held = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held.filter(Boolean), key === " " ? "Space" : key].join("+");
}

export function keycap(combo) {
  const parts = combo.length === 1 ? [combo] : combo.split("+");
  return h("kbd", parts.map((part) => CAPS[part] ?? (part.length === 1 ? part.toUpperCase() : part)).join(" "));
}

/** A button that does what a key does. It hands the keys back afterwards, so that Enter never repeats it. */
export function keyButton(binding, style = "") {
  const onclick = (event) => {
    focusView();
    binding.run(event);
  };
  return h(`button.${style}`, { onclick, title: binding.does }, h("span", binding.label), keycap(binding.keys[0]));
}
