// Commands, which serve the keyboard, the buttons and the help alike. None is on a key that writes a character.
//
// A command is `{ keys, does, run(event) }`, and may have:
//   label         its button's text, or a function that gives it
//   enabled()     whether it can run now
//   repeats       a held key, or a double click, runs it again. Nothing that decides may repeat
//   whileTyping   it also works in an open editor

import { h } from "../core/dom.js";
import { CONTROLS, FIELDS, focusView, openField } from "./focus.js";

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

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const arrows = (prefix = "") => Object.keys(ARROWS).map((key) => prefix + key);
export const EDIT = ["Shift+Enter", "F2", "Backspace"];
export const EXCLUDE = ["Delete", "Ctrl+Delete"];
export const UNDO = ["Ctrl+z"];
export const REDO = ["Ctrl+Shift+z", "Ctrl+y"];

/** Whether the key is an input method's. Safari tells of the Enter that ends a composition only by its code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/**
 * As in `Ctrl+Shift+z`. Letters are small, and go by their place on a keyboard that has no Latin ones.
 * So do digits with Alt, since some keyboards need Shift for them. On a Mac those keys write characters.
 */
export function comboOf(event) {
  const control = event.ctrlKey || event.metaKey;
  const foreign = control && /^\P{ASCII}$/u.test(event.key) && event.code.startsWith("Key");
  const digit = event.altKey && !control && !MAC && event.code.startsWith("Digit");
  const key = foreign || digit ? event.code.at(-1) : event.key;
  const held = [control && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);
  return [...held, key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key].join("+");
}

/** Run the command that a key stands for, if any. */
export function dispatch(event, commands) {
  if (event.defaultPrevented || !event.key || isComposing(event) || document.querySelector("dialog[open]")) return;
  const { target } = event;
  const combo = comboOf(event);
  const inField = target.matches(FIELDS);
  if (!inField && target.matches(CONTROLS) && ["Enter", "Space"].includes(combo))
    return event.repeat && event.preventDefault();
  const typing = (inField && !target.closest("[data-idle]")) || openField() !== null;
  const inOtherField = typing && inField && !target.closest("#view .editor");
  if (inOtherField && combo === "Escape") return focusView();
  const command = commands.find(({ keys, whileTyping }) => keys.includes(combo) && (whileTyping || !typing));
  if (command && !inOtherField) {
    event.preventDefault();
    if (!event.repeat || command.repeats) run(command, event);
  } else if (!inField && (writes(event) || combo === "Ctrl+v" || (typing && combo === "Enter"))) {
    if (combo === "Enter") event.preventDefault();
    focusView();
  }
}

function writes({ key, ctrlKey, altKey, metaKey }) {
  // Windows gives AltGr as Ctrl with Alt.
  return !metaKey && (!ctrlKey || altKey) && ([...key].length === 1 || key === "Dead");
}

function run(command, event) {
  if (command.enabled?.() !== false) command.run(event);
}

export function keycap(combo) {
  const parts = combo.split("+");
  return h("kbd", parts.map((part) => CAPS[part] ?? (part.length === 1 ? part.toUpperCase() : part)).join(" "));
}

const commandOf = new WeakMap();

/** It hands the keys back to the view, so that Enter never presses it again. */
export function commandButton(command, style = "") {
  const onclick = (event) => {
    focusView();
    run(command, event);
  };
  const attributes = { onclick, title: command.does, "data-repeats": command.repeats };
  const button = h(`button.${style}`, attributes, h("span"), command.keys.length > 0 && keycap(command.keys[0]));
  commandOf.set(button, command);
  refreshButton(button);
  return button;
}

/** Bring the labels up to date. A button that does not apply is disabled, never hidden, so that none moves. */
export function refreshButtons(root) {
  for (const button of root.querySelectorAll("button")) if (commandOf.has(button)) refreshButton(button);
}

function refreshButton(button) {
  const { label, enabled } = commandOf.get(button);
  const text = typeof label === "function" ? label() : label;
  if (button.firstChild.textContent !== text) button.firstChild.textContent = text;
  button.disabled = enabled?.() === false;
}
