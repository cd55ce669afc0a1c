// One press of the pointer makes one decision, on what was on screen when it began.

import { focusView } from "./focus.js";

let scene = 0;
let pressedOn = 0;
let lastTap = null;
let isSecondTap = false;
let usedPointerLast = false;

const DOUBLE_TAP_MILLISECONDS = 350;
const DOUBLE_TAP_PIXELS = 30;

/** Something else is on screen now. A press that began before does nothing. */
export function newScene() {
  scene++;
}

function onPress(event) {
  pressedOn = scene;
  usedPointerLast = true;
  // Browsers do not all count taps as they count clicks.
  const tap = event.pointerType === "touch" ? event : null;
  isSecondTap =
    Boolean(tap && lastTap) &&
    tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MILLISECONDS &&
    Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < DOUBLE_TAP_PIXELS;
  lastTap = tap;
}

function onClick(event) {
  const control = event.target.closest?.("button, [role=option]:not(.tile)");
  // A click with no count came from the keyboard.
  if (!control || !event.detail || "repeats" in control.dataset) return;
  if (event.detail > 1 || isSecondTap || pressedOn !== scene) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

addEventListener("pointerdown", onPress, true);
addEventListener("click", onClick, true);
addEventListener("keydown", () => (usedPointerLast = false), true);
// A button that kept the focus after a press would take the next Enter or Space, which are meant for the view.
addEventListener(
  "focusin",
  ({ target }) => usedPointerLast && target.matches("button, [type=checkbox]") && focusView(),
);
