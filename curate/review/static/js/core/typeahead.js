// Keys that are pressed on the way to another place wait for it, so that they neither get lost nor act on the old one.

import { warn } from "./alerts.js";
import { busy } from "./api.js";
import { isTyping } from "./keys.js";
import { count } from "./words.js";

let awaited = null;
const held = [];

/** `arrival` resolves to whether the page shows what the keys were meant for. */
export async function holdKeys(arrival) {
  const own = (awaited = Promise.resolve(arrival).catch(() => false));
  const arrived = await own;
  if (own !== awaited) return;
  awaited = null;
  if (!arrived) dropKeys();
  while (held.length && !awaited) replay(held.shift());
}

/** Whether the key was taken, to be pressed again later. A busy store may take minutes, and nobody types that blind. */
export function heldBack(event) {
  if (!awaited || busy.requests) return false;
  event.preventDefault();
  if (!event.repeat) held.push(event);
  return true;
}

function replay(original) {
  const event = new KeyboardEvent("keydown", original);
  if (!document.activeElement.dispatchEvent(event)) return;
  // A browser does not type for a made-up event. An accent or an input method's key has no text to type.
  if (event.key === " " || (isTyping(event) && [...event.key].length === 1))
    document.execCommand("insertText", false, event.key);
  else if (event.key === "Backspace") document.execCommand("delete");
  else if (event.key === "Enter") document.activeElement.form?.requestSubmit();
}

function dropKeys() {
  const { length } = held.splice(0);
  if (length) warn(`${count(length, "key")} did nothing.`, "The page was not ready.");
}

busy.addEventListener("change", dropKeys);
addEventListener("popstate", dropKeys);
addEventListener("pointerdown", dropKeys);
